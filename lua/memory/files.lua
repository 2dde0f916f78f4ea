-- Reading memory files, with their imports, within the limits.

local once = require("std.once")
local text_file = require("std.text_file")

local MAX_FILE_BYTES = 32 * 1024
local MAX_GROUP_BYTES = 64 * 1024
local MAX_NOTES_BYTES = 2 * 1024
local MAX_HOPS = 4
local MAX_IMPORTS = 100
local MAX_PATH_BYTES = 1024

local files = {}

---@param line string
---@return string[]
local function mentions_in(line)
  -- An escaped space is a NUL for the time being, so that it does not end the word.
  local prose = " " .. line:gsub("`+[^`]*`+", " "):gsub("\u{A0}", " "):gsub("\\ ", "\0")
  local words = {}
  for start in prose:gmatch("[%s(*\128-\255]@()%S") do
    ---@cast start -string, +integer
    table.insert(words, (prose:sub(start, start + MAX_PATH_BYTES):match("%S+"):gsub("\0", " ")))
  end
  return words
end

---The paths that `@path` names, outside code spans and fences.
---@param text string
---@return string[]
local function imports_in(text)
  local found = {}
  local fence
  for line in text:gmatch("[^\n]+") do
    local marker = line:match("^%s*(```+)") or line:match("^%s*(~~~+)")
    if fence then
      if marker and marker:sub(1, #fence) == fence then
        fence = nil
      end
    elseif marker and not line:find("^%s*`+[^`]+`") then
      fence = marker
    elseif line:find("@", 1, true) then
      for _, word in ipairs(mentions_in(line)) do
        if #found == MAX_IMPORTS then
          return found
        end
        table.insert(found, word)
      end
    end
  end
  return found
end

---@param word string
---@param folder string
---@return string? path nil if it names no file, as with @someone
local function imported_path(word, folder)
  -- In Chinese or Japanese the sentence goes on with no space.
  local before_sentence = word:match("^(.-%.%w+)[\128-\255]")
  for _, name in ipairs({ word, word:match("^(.*[^.,;:!?)*])"), before_sentence }) do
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
  if text and offset > 0 then
    return "[Older notes: use recall.]\n" .. (text:match("\n(.*)") or "")
  end
  return text
end

---A trouble is told to the user.
---@param path string real
---@param owner string
---@param room integer
---@return string? text
---@return boolean? was_cut
local function read_text(path, owner, room)
  local text, trouble
  if owner == "notes" then
    text = newest_notes(path)
  else
    text, trouble = text_file.read(path, math.min(room, MAX_FILE_BYTES))
  end
  if not text then
    once.warn(("%s; it is left out of memory"):format(trouble or path .. " can't be read"))
  elseif trouble then
    local warning = "%s was cut: memory's limit is %d KiB a file and %d KiB in all"
    once.warn(warning:format(path, MAX_FILE_BYTES // 1024, MAX_GROUP_BYTES // 1024))
  end
  return text, trouble == true
end

---@class memory.Reading
---@field agent moonlet.Agent
---@field items prompt.Item[]
---@field seen table<string, true?> real paths
---@field room integer the bytes left for the group in hand

---Adds a file, and then what it imports.
---@param reading memory.Reading
---@param path string
---@param owner string
---@param hops integer how many imports led here
---@param referrer string
local function add(reading, path, owner, hops, referrer)
  local real = moonlet.fs.resolve(path)
  local needs_leave = owner == "project" and (hops > 0 or real ~= path)
  if reading.seen[real] then
    return
  elseif needs_leave and not require("project.api").imports.may_read(real, referrer, reading.agent) then
    return
  elseif hops > MAX_HOPS then
    return once.warn(("%s is more than %d imports deep, and is left out"):format(real, MAX_HOPS))
  end
  reading.seen[real] = true
  local text, was_cut = read_text(real, owner, reading.room)
  if not text then
    return
  end
  reading.room = math.max(reading.room - #text, 0)
  if text:find("%S") then
    local ending = was_cut and "\n[Cut at the size limit. The rest is in the file.]" or ""
    local title = owner == "notes" and "The user's private notes, " .. real or real
    table.insert(
      reading.items,
      { id = real, text = ("# %s\n%s%s"):format(title, text:match(".*%S"), ending) }
    )
  end
  if owner == "notes" then
    return
  end
  for _, word in ipairs(imports_in(text)) do
    -- A link's imports may be meant from where it is, or from where it points.
    local imported = imported_path(word, real:match("^(.*)/")) or imported_path(word, path:match("^(.*)/"))
    if imported then
      add(reading, imported, owner, hops + 1, real)
    end
  end
end

---@param groups memory.Place[][]
---@param agent moonlet.Agent
---@return prompt.Item[] items one for each real file
function files.read(groups, agent)
  local reading = { agent = agent, items = {}, seen = {}, room = 0 }
  for _, group in ipairs(groups) do
    reading.room = MAX_GROUP_BYTES
    for _, place in ipairs(group) do
      add(reading, place.path, place.owner, 0, place.path)
    end
  end
  return reading.items
end

return files
