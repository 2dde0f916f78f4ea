-- What was found in each file, kept between runs. It can be far larger than memory, so it is read a file at a time.

local new_file = require("std.new_file")

local fs, json = moonlet.fs, moonlet.json

local VERSION = 4
local STALE_DRAFT_SECONDS = 3600

---The file is JSON Lines. After the header, each source has two: its key, and `[definitions, words]`.
---@class map.Cache
---@field path string
---@field header string
---@field old? file*
---@field places table<string, integer> in `old`, by encoded key
---@field count integer of those
---@field new? std.NewFile
local Cache = {}
Cache.__index = Cache

---A cache from another version, or for another encoding, is as good as none.
---@param root string
---@return map.Cache
function Cache.open(root)
  local path = ("%s/maps/%s.json"):format(moonlet.paths.state, moonlet.hash(root):sub(1, 16))
  local file = io.open(path, "rb")
  local header =
    json.encode({ version = VERSION, moonlet = moonlet.version, encoding = moonlet.settings.encoding })
  local self = setmetatable({ path = path, header = header, old = file, places = {}, count = 0 }, Cache)
  if file and file:read(#header + 1) == header .. "\n" then
    for key in file:lines() do
      self.places[key], self.count = file:seek(), self.count + 1
      local _ = file:read()
    end
  end
  return self
end

---@param key string
---@return boolean
function Cache:has(key)
  return self.places[json.encode(key)] ~= nil
end

---@param key string
---@return string? definitions nil if they are not there, or damaged
---@return string? words
function Cache:get(key)
  local place = self.places[json.encode(key)]
  local found = place and self.old:seek("set", place) and json.decode(self.old:read() or "")
  if type(found) == "table" and type(found[1]) == "string" and type(found[2]) == "string" then
    return found[1], found[2]
  end
end

---Begins a new cache, to which `put` then adds.
function Cache:renew()
  -- A process that is killed leaves its draft.
  local folder = self.path:match("^.*/")
  for _, name in ipairs(fs.list(folder) or {}) do
    local stat = name:find("%.part$") and fs.stat(folder .. name)
    if stat and os.time() - stat.modified > STALE_DRAFT_SECONDS then
      fs.remove(folder .. name)
    end
  end
  self.new = new_file(self.path, { private = true })
  self.new:write(self.header, "\n")
end

---@param key string
---@param definitions string
---@param words string
function Cache:put(key, definitions, words)
  if self.new then
    self.new:write(json.encode(key), "\n", json.encode({ definitions, words }), "\n")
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
