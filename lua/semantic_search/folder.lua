-- The folder that holds one index, and its share of the disk.

local fs = moonlet.fs

local ROOT = moonlet.paths.state .. "/embeddings/"
local MAX_FILE_BYTES = 4 << 20

---@class semantic_search.Folder
---@field path string
local Folder = { MAX_BYTES = 1 << 30 }
Folder.__index = Folder

---@generic T
---@param result? T
---@param why? string
---@return T
function Folder.checked(result, why)
  return result
    or error({
      problem = ("the index can't be stored: %s; make room, or check who may write there"):format(why),
    })
end

---@param name string
---@return semantic_search.Folder
function Folder.new(name)
  return setmetatable({ path = ROOT .. name .. "/" }, Folder)
end

---Searches take turns, so that none pays for what another is embedding.
---@param report fun(text: string)
---@return table turn to be held as `<close>`
function Folder:take_turn(report)
  Folder.checked(fs.mkdir(self.path, { private = true }))
  local lock = fs.lock(self.path .. "lock", { timeout = 0 })
  if not lock then
    report("Waiting for another search of this workspace")
  end
  return lock or Folder.checked(fs.lock(self.path .. "lock"))
end

---@return string[]
function Folder:list()
  return fs.list(self.path) or {}
end

---@param name string
---@return string?
function Folder:read(name)
  return (fs.read(self.path .. name, { limit = MAX_FILE_BYTES }))
end

---@param name string
---@param bytes? string without any, the file is removed
function Folder:write(name, bytes)
  fs.remove(self.path .. name, { recursive = true })
  if bytes then
    -- Only an append does not wait for the disk.
    Folder.checked(fs.write(self.path .. name, bytes, { append = true, private = true }))
  end
end

---Removes the other indexes that were used longest ago, until all fit.
---@param bytes integer that this one will take
function Folder:claim(bytes)
  self:write("size", tostring(bytes))
  local others = {}
  for _, name in ipairs(fs.list(ROOT) or {}) do
    local other = Folder.new(name)
    local stat = other.path ~= self.path and fs.stat(other.path .. "size")
    others[#others + 1] = stat and { folder = other, used = stat.modified } or nil
  end
  table.sort(others, function(a, b)
    return a.used > b.used
  end)
  for _, other in ipairs(others) do
    bytes = bytes + (tonumber(other.folder:read("size") or "", 10) or 0)
    local lock <close> = bytes > Folder.MAX_BYTES and fs.lock(other.folder.path .. "lock", { timeout = 0 })
    if lock then
      fs.remove(other.folder.path, { recursive = true })
    end
  end
end

return Folder
