-- The index of a workspace for one model: a record for each file, with the key and the vector of each passage.
--
-- A record is named by the keys of its file's path and content, and begins with the key of the rest. So one that is
-- stale, cut short or damaged is never believed, and only has to be made again.

local Folder = require("semantic_search.folder")
local vectors = require("semantic_search.vectors")

local KEY_BYTES = 8
local BLOCK_BYTES = 4096
local OWN_FILES = { lock = true, model = true, size = true }
---A model's answers differ a little from one request to the next.
local SAME_MODEL_COSINE = 0.98

---@class semantic_search.Index
---@field folder semantic_search.Folder
---@field contents table<integer, integer?> the key of each record's content, by that of its path
---@field entry_bytes integer for one passage
local Index = {}
Index.__index = Index

---@param text string
---@return integer
function Index.key(text)
  return tonumber(moonlet.hash(text):sub(1, 2 * KEY_BYTES), 16)
end

---@param path integer
---@param content integer
---@return string
local function name_of(path, content)
  return ("%016x%016x"):format(path, content)
end

---@param bytes integer
---@return integer
local function on_disk(bytes)
  return (bytes // BLOCK_BYTES + 1) * BLOCK_BYTES
end

---A server may give another model the same name. So the index keeps the vector of a fixed sentence, and starts anew
---when that changes.
---@param folder semantic_search.Folder
---@param probe number[] that vector
---@return semantic_search.Index
function Index.open(folder, probe)
  local packed, kept = vectors.pack(probe), folder:read("model") or ""
  local is_valid = kept == packed or #kept == #packed and vectors.comparer(probe)(kept, 1) > SAME_MODEL_COSINE
  local self = setmetatable({ folder = folder, contents = {}, entry_bytes = KEY_BYTES + #packed }, Index)
  for _, name in ipairs(folder:list()) do
    local path = is_valid and #name == 4 * KEY_BYTES and name:find("^%x+$") and tonumber(name:sub(1, 16), 16)
    if path and not self.contents[path] then
      self.contents[path] = tonumber(name:sub(17), 16)
    elseif not OWN_FILES[name] then
      folder:write(name, nil)
    end
  end
  if not is_valid then
    folder:write("model", packed)
  end
  return self
end

---@param path integer
---@return string? record of the content that the file last had
function Index:get(path)
  local sealed = self.contents[path] and self.folder:read(name_of(path, self.contents[path])) or ""
  local record = sealed:sub(KEY_BYTES + 1)
  local is_whole = sealed:sub(1, KEY_BYTES) == string.pack("<i8", Index.key(record))
  return is_whole and #record % self.entry_bytes == 0 and record or nil
end

---@param path integer
function Index:forget(path)
  if self.contents[path] then
    self.folder:write(name_of(path, self.contents[path]), nil)
    self.contents[path] = nil
  end
end

---@param path integer
---@param content integer
---@param record string
function Index:put(path, content, record)
  self:forget(path)
  self.folder:write(name_of(path, content), string.pack("<i8", Index.key(record)) .. record)
  self.contents[path] = content
end

---@param key integer of a passage's text
---@param unit number[]
---@return string entry of which a record has one for each passage
function Index.entry(key, unit)
  return string.pack("<i8", key) .. vectors.pack(unit)
end

---@param record string
---@return table<integer, string?> entries by their passages' keys
function Index:entries(record)
  local entries = {}
  for start = 1, #record, self.entry_bytes do
    entries[string.unpack("<i8", record, start)] = record:sub(start, start + self.entry_bytes - 1)
  end
  return entries
end

---@param record string
---@param cosine fun(text: string, start: integer): number
---@return number score of the closest passage
---@return integer? number of that passage
function Index:closest(record, cosine)
  local best, number = -math.huge, nil
  for start = 1, #record, self.entry_bytes do
    local score = cosine(record, start + KEY_BYTES)
    if score > best then
      best, number = score, start // self.entry_bytes + 1
    end
  end
  return best, number
end

---@param passages integer
---@return integer bytes that their record takes on disk
function Index:size_of(passages)
  return on_disk(KEY_BYTES + passages * self.entry_bytes)
end

---@param bytes integer that the wanted records will take
---@param wanted table<integer, true?> by their paths' keys
---@param is_part boolean only a folder is searched, so the other records stay as long as there is room
function Index:make_room(bytes, wanted, is_part)
  for path, content in pairs(self.contents) do
    local stat = is_part and not wanted[path] and moonlet.fs.stat(self.folder.path .. name_of(path, content))
    local size = stat and on_disk(stat.size) or 0
    if wanted[path] or is_part and bytes + size <= Folder.MAX_BYTES then
      bytes = bytes + size
    else
      self:forget(path)
    end
  end
  self.folder:claim(bytes)
end

return Index
