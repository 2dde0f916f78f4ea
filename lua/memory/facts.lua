-- Facts: the list items of the project's AGENTS.md, and of the private notes.

local encoding = require("std.encoding")
local places = require("memory.places")

local MAX_FACT_BYTES = 1000

local facts = { SCOPES = { "project", "private", "global", "user" } }

---@param scope string one of `SCOPES`
---@return string path
function facts.path(scope)
  if scope == "private" or scope == "global" then
    return places.notes(scope)
  elseif scope == "user" then
    return moonlet.paths.config .. "/AGENTS.md"
  end
  local nearest = moonlet.paths.project
  for _, folder in ipairs(require("project.api").folders()) do
    if moonlet.fs.stat(folder .. "/AGENTS.md") then
      nearest = folder
    end
  end
  return nearest .. "/AGENTS.md"
end

---@param bytes string
---@return string? text nil unless lines can be added to those bytes and cut out of them
local function text_of(bytes)
  local text = not (bytes:find("\0", 1, true) or encoding.from_utf16(bytes)) and encoding.of_file(bytes)
  return text and utf8.len(text) and text or nil
end

---@param scope string
---@param fact string
---@return string?, string?
function facts.add(scope, fact)
  fact = moonlet.text.masked(fact):gsub("%s+", " "):gsub("^ ?%- ", ""):match("%S.*%S")
  if not fact or #fact > MAX_FACT_BYTES then
    return nil, ("a fact is a sentence or two, of at most %d bytes"):format(MAX_FACT_BYTES)
  end
  local path, options = facts.path(scope), { append = true, private = scope ~= "project" }
  local report = "Remembered in "
  local is_kept, why = moonlet.fs.update(path, function(old)
    old = old or ""
    local text = text_of(old)
    if not text then
      local way_out =
        "save it as UTF-8 or, unless it is UTF-16, name its encoding with the setting `encoding`"
      return nil, ("%s is not UTF-8, so it was left as it is; %s"):format(path, way_out)
    elseif ("\n" .. text:gsub("\r", "") .. "\n"):find("\n- " .. fact .. "\n", 1, true) then
      report = "That is already in "
      return nil
    elseif text ~= old and fact:find("[\128-\255]") then
      local refusal =
        "%s is in %s, so it was left as it is; add this fact with edit_file, or use the scope private"
      return nil, refusal:format(path, moonlet.settings.encoding)
    end
    local newline = old:find("\r\n", 1, true) and "\r\n" or "\n"
    local line = (old:find("[^\n]$") and newline or "") .. "- " .. fact .. newline
    -- Appending also keeps what another program, which takes no turn, adds just now.
    return nil, select(2, moonlet.fs.write(path, line, options))
  end, { private = options.private })
  return is_kept and report .. path, why
end

---@param bytes? string
---@return { fact: string, start: integer, stop: integer }[]
local function list_items(bytes)
  local items = {}
  local text = bytes and text_of(bytes) or ""
  -- The text has the same lines as the bytes, at other positions.
  local next_place = (bytes or ""):gmatch("()[^\n]+\n?()")
  for line in text:gmatch("[^\n]+") do
    local start, stop = next_place()
    local fact = line:match("^%s*[-*] +(.*%S)")
    items[#items + 1] = fact and { fact = fact, start = start, stop = stop }
  end
  return items
end

---The list items that hold the text, or only the first that is exactly it.
---@param text string
---@return { fact: string, path: string }[]
local function find(text)
  local matches = {}
  for _, scope in ipairs(facts.SCOPES) do
    local path = facts.path(scope)
    for _, item in ipairs(list_items((moonlet.fs.read(path)))) do
      local match = { fact = item.fact, path = path }
      if item.fact == text then
        return { match }
      elseif item.fact:lower():find(text:lower(), 1, true) then
        table.insert(matches, match)
      end
    end
  end
  return matches
end

---Removes the one list item that holds `text`.
---@param text string
---@return string?, string?
function facts.forget(text)
  local matches = find(text)
  local match = matches[1]
  if not match then
    return nil, ('no remembered fact holds "%s"'):format(text)
  elseif matches[2] then
    local lines = { ('%d facts hold "%s", so none was forgotten; give more of one:'):format(#matches, text) }
    for index, other in ipairs(matches) do
      lines[index + 1] = "- " .. other.fact
    end
    return nil, table.concat(lines, "\n")
  end
  local written, why = moonlet.fs.update(match.path, function(old)
    -- The file may have changed since it was searched.
    for _, item in ipairs(list_items(old)) do
      if old and item.fact == match.fact then
        return old:sub(1, item.start - 1) .. old:sub(item.stop)
      end
    end
  end)
  return written and ("Forgot, from %s: %s"):format(match.path, match.fact), why
end

return facts
