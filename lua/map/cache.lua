-- What was found in each file, kept between runs. It can be far larger than memory, so it is read a file at a time.

local new_file = require("std.new_file")

local fs = moonlet.fs

local HEADER = ("moonlet map 3 %s\n"):format(moonlet.version)
local STALE_DRAFT_SECONDS = 3600

---After its header, the file has for each source a line with three lengths, and then texts of those lengths.
---@class map.Cache
---@field path string
---@field old? file*
---@field places table<string, integer> in `old`, by key
---@field count integer of those
---@field new? std.NewFile
local Cache = {}
Cache.__index = Cache

---@param file file*
---@return string? key
---@return integer definition_bytes
---@return integer word_bytes
local function read_head(file)
  local place = file:seek()
  local key, definitions, words, after = (file:read(32) or ""):match("^(%d%d?%d?%d?) (%d+) (%d+)\n()")
  if not key or #definitions > 7 or #words > 7 then
    return nil, 0, 0
  end
  file:seek("set", place + after - 1)
  return file:read(tonumber(key)), tonumber(definitions, 10), tonumber(words, 10)
end

---A cache that is from another version is as good as none, and one that is damaged is good up to there.
---@param root string
---@return map.Cache
function Cache.open(root)
  local path = ("%s/maps/%s.cache"):format(moonlet.paths.state, moonlet.hash(root):sub(1, 16))
  local file = io.open(path, "rb")
  local self = setmetatable({ path = path, old = file, places = {}, count = 0 }, Cache)
  local size = file and file:seek("end")
  local place = file and file:seek("set") and file:read(#HEADER) == HEADER and #HEADER
  while file and place do
    local key, definition_bytes, word_bytes = read_head(file)
    local after = key and file:seek("cur", definition_bytes + word_bytes)
    if not (key and after and after <= size) then
      break
    end
    self.places[key], self.count, place = place, self.count + 1, after
  end
  return self
end

---@param key string
---@return string? definitions
---@return string? words
function Cache:get(key)
  if self.places[key] then
    self.old:seek("set", self.places[key])
    local _, definition_bytes, word_bytes = read_head(self.old)
    return self.old:read(definition_bytes) or "", self.old:read(word_bytes) or ""
  end
end

---Begins a new cache, to which `put` then adds.
function Cache:renew()
  -- Earlier versions kept JSON, and a process that is killed leaves its draft.
  fs.remove((self.path:gsub("cache$", "json")))
  local folder = self.path:match("^.*/")
  for _, name in ipairs(fs.list(folder) or {}) do
    local stat = name:find("%.part$") and fs.stat(folder .. name)
    if stat and os.time() - stat.modified > STALE_DRAFT_SECONDS then
      fs.remove(folder .. name)
    end
  end
  self.new = new_file(self.path, { private = true })
  self.new:write(HEADER)
end

---@param key string
---@param definitions string
---@param words string
function Cache:put(key, definitions, words)
  if self.new then
    self.new:write(("%d %d %d\n"):format(#key, #definitions, #words), key, definitions, words)
  end
end

function Cache:keep()
  local why = self.new and select(2, self.new:keep())
  if why then
    warn("the map is not cached: " .. why)
  end
end

function Cache:__close()
  local _ <close> = self.new
  local _ <close> = self.old
end

return Cache
