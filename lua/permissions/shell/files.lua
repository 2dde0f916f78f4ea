-- Which files the words of a shell line name.

local fs = moonlet.fs

local MAX_MATCHES = 2000
local MAX_FOLDERS = 16

local files = {}

---@param folder string
---@param path string
---@return string
function files.locate(folder, path)
  return fs.resolve(path:find("^/") and path or folder .. "/" .. path)
end

---The names in a folder that one part of a glob may match. A class counts as a star, to be on the safe side.
---@param folder string
---@param part string
---@return string[]
local function matching(folder, part)
  local pattern, names = part:gsub("^([^[]*)%[.*%]", "%1*"):gsub("[\\{}[]", "?"):gsub("%*+", "*"), {}
  local listed = fs.list(folder) or {}
  listed[#listed + 1] = ".."
  for _, name in ipairs(listed) do
    local is_seen = part:find("^%.") or not name:find("^%.")
    names[#names + 1] = is_seen and moonlet.text.glob(pattern, name) and name or nil
  end
  return names
end

---What a word becomes, in a shell that is in `folder`.
---@param word shell.Word
---@param folder string
---@return string[]? texts nil if that can't be known
function files.expand(word, folder)
  if word.dynamic then
    return nil
  end
  local text = word.home and moonlet.fs.resolve("~") .. word.text:sub(2) or word.text
  if not word.glob then
    return { text }
  end
  local found = { text:match("^/*") }
  for part, slash in text:gmatch("([^/]+)(/*)") do
    local longer = {}
    for _, start in ipairs(found) do
      for _, name in ipairs(part:find("[*?[]") and matching(files.locate(folder, start), part) or { part }) do
        longer[#longer + 1] = start .. name .. slash
      end
      if #longer > MAX_MATCHES then
        return nil
      end
    end
    found = longer
  end
  -- The pattern itself is what the shell passes on if nothing matches.
  table.insert(found, text)
  return found
end

---The real paths that words may name, from any of the folders.
---@param list shell.Word[]
---@param folders string[]
---@return string[] paths
---@return boolean is_complete
function files.named(list, folders)
  local paths, is_complete = {}, true
  for _, folder in ipairs(folders) do
    for _, word in ipairs(list) do
      local texts = files.expand(word, folder)
      is_complete = is_complete and texts ~= nil
      for _, text in ipairs(texts or {}) do
        -- To bash these are connections.
        is_complete = is_complete and not (text:find("^/dev/tcp/") or text:find("^/dev/udp/"))
        local is_stream = text == "/dev/null" or text == "/dev/stdout" or text == "/dev/stderr"
        paths[#paths + 1] = not is_stream and files.locate(folder, text) or nil
      end
    end
  end
  return paths, is_complete
end

---Every folder that the shell may be in at some point. A `cd` may fail or be in a subshell, so none is ever left.
---@param script shell.Script
---@return string[] folders
---@return boolean is_complete
function files.folders(script)
  local folders, is_complete = { moonlet.paths.workspace }, true
  local seen = { [folders[1]] = true }
  for _, command in ipairs(script) do
    local name, target = (command.words[1] or {}).text, command.words[2]
    if name == "cd" or name == "pushd" or name == "popd" then
      local reached, is_known = files.named({ target }, folders)
      -- The shell takes ".." by the path as written, and not by where its links lead.
      local is_simple = #command.words == 2
        and not (target.text:find("^[-+]") or target.text:find("[^./]/+%.%."))
      is_complete = is_complete and is_known and is_simple and not script.has_loop
      for _, folder in ipairs(reached) do
        is_complete = is_complete and #folders < MAX_FOLDERS
        if not seen[folder] and #folders < MAX_FOLDERS then
          seen[folder], folders[#folders + 1] = true, folder
        end
      end
    end
  end
  return folders, is_complete
end

return files
