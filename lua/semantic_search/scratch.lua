-- Stands in for an index's folder under --no-session. It reads what is stored, and keeps its own changes in a file
-- that has no name, and so ends with the process.

local Folder = require("semantic_search.folder")
local lists = require("std.lists")

local checked = Folder.checked

---@class semantic_search.Scratch: semantic_search.Folder
---@field file file*
---@field places table<string, integer|false> by name; false for what was removed
---@field is_busy? boolean
local Scratch = {}
Scratch.__index = Scratch

---@type semantic_search.Scratch?
local latest

---@param name string
---@return semantic_search.Scratch
function Scratch.new(name)
  local path = Folder.new(name).path
  if not latest or latest.path ~= path or latest.file:seek("end") > Folder.MAX_BYTES then
    latest = setmetatable({ path = path, file = checked(io.tmpfile()), places = {} }, Scratch)
  end
  return latest
end

---@param _ function
---@return table turn to be held as `<close>`
function Scratch:take_turn(_)
  while self.is_busy do
    moonlet.sleep(0.05)
  end
  self.is_busy = true
  return moonlet.defer(function()
    self.is_busy = false
  end)
end

---@return string[]
function Scratch:list()
  local names = lists.filter(Folder.list(self), function(name)
    return self.places[name] == nil
  end)
  for name, place in pairs(self.places) do
    names[#names + 1] = place and name or nil
  end
  return names
end

---@param name string
---@return string?
function Scratch:read(name)
  local place = self.places[name]
  if not place then
    return place == nil and Folder.read(self, name) or nil
  end
  self.file:seek("set", place)
  return self.file:read((string.unpack("I4", self.file:read(4))))
end

---@param name string
---@param bytes? string
function Scratch:write(name, bytes)
  local place = bytes and checked(self.file:seek("end"))
  if bytes then
    checked(self.file:write(string.pack("s4", bytes)))
    checked(self.file:flush())
  end
  self.places[name] = place or false
end

---The stored indexes are left alone.
function Scratch.claim() end

return Scratch
