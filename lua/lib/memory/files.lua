-- Reading memory files, with their imports, within the limits.

local once = require("once")
local text_file = require("text_file")

local MAX_FILE_BYTES = 32 * 1024
local MAX_GROUP_BYTES = 64 * 1024
local MAX_NOTES_BYTES = 2 * 1024
local MAX_HOPS = 4
local MAX_IMPORTS = 100

local files = {}

---The paths that `@path` names, outside code spans and fences.
---@param text string
---@return string[]
local function imports_in(text)
  local found, fence = {}, nil
  for line in text:gmatch("[^\n]+") do
    local marker = line:match("^%s*(```+)") or line:match("^%s*(~~~+)")
    if fence or marker and not line:find("^%s*`+[^`]+`") then
      fence = not (fence and marker and marker:sub(1, #fence) == fence) and (fence or marker) or nil
    elseif line:find("@", 1, true) then
      local prose = " " .. line:gsub("`+[^`]*`+", " "):gsub("\u{A0}", " "):gsub("\\ ", "\0")
      for word in prose:gmatch("[%s(*]@(%S+)") do
        found[#found + 1] = #found < MAX_IMPORTS and word:gsub("\0", " ") or nil
      end
    end
  end
  return found
end

---@param word string
---@param folder string
---@return string? path nil if it names no file, as with @someone
local function imported_path(word, folder)
  for _, name in ipairs({ word, word:match("^(.*[^.,;:!?)*])") }) do
    local path = name:find("^[/~]") and name or folder .. "/" .. name
    if (moonlet.fs.stat(path) or {}).kind == "file" then
      return path
    end
  end
end

---Only the newest notes are sent. `recall` finds the others.
---@param path string
---@return string?
local function newest_notes(path)
  local offset = math.max((moonlet.fs.stat(path) or { size = 0 }).size - MAX_NOTES_BYTES, 0)
  local text = moonlet.fs.read(path, { offset = offset })
  return text and offset > 0 and "[Older notes: use recall.]\n" .. (text:match("\n(.*)") or "") or text
end

---@param groups memory.Place[][]
---@param agent moonlet.Agent
---@return news.Item[] items one for each real file
function files.read(groups, agent)
  local items, seen, room = {}, {}, 0

  ---@param path string
  ---@param owner string
  ---@param hops integer
  ---@param referrer string
  local function add(path, owner, hops, referrer)
    local real = moonlet.fs.resolve(path)
    local is_indirect = hops > 0 or real ~= path
    if seen[real] then
      return
    elseif
      owner == "project"
      and is_indirect
      and not require("project_file").may_read(real, referrer, agent)
    then
      return
    elseif hops > MAX_HOPS then
      return once.warn(("%s is more than %d imports deep, and is left out"):format(real, MAX_HOPS))
    end
    seen[real] = true
    local text, trouble
    if owner == "notes" then
      text = newest_notes(real)
    else
      text, trouble = text_file.read(real, math.min(room, MAX_FILE_BYTES))
    end
    if not text then
      return once.warn(("%s; it is left out of memory"):format(trouble or real .. " can't be read"))
    elseif trouble then
      local limits = ("%d KiB a file and %d KiB in all"):format(
        MAX_FILE_BYTES // 1024,
        MAX_GROUP_BYTES // 1024
      )
      once.warn(("%s was cut: memory's limit is %s"):format(real, limits))
    end
    room = math.max(room - #text, 0)
    if text:find("%S") then
      local ending = trouble and "\n[Cut at the size limit. The rest is in the file.]" or ""
      local title = owner == "notes" and "The user's private notes, " .. real or real
      items[#items + 1] = { id = real, text = ("# %s\n%s%s"):format(title, text:match(".*%S"), ending) }
    end
    for _, word in ipairs(owner ~= "notes" and imports_in(text) or {}) do
      -- A link's imports may be meant from where it is, or from where it points.
      local imported = imported_path(word, real:match("^(.*)/")) or imported_path(word, path:match("^(.*)/"))
      if imported then
        add(imported, owner, hops + 1, real)
      end
    end
  end

  for _, group in ipairs(groups) do
    room = MAX_GROUP_BYTES
    for _, place in ipairs(group) do
      add(place.path, place.owner, 0, place.path)
    end
  end
  return items
end

return files
