-- Lists of texts that are written once and read back later. What is too much to hold goes to a temporary file.

local MAX_HELD_BYTES = 1024 * 1024

---@class map.Spool
---@field held integer bytes
---@field file? file* it has no name, so it goes with the process
local Spool = {}
Spool.__index = Spool

---Each text itself, or else its place in the file.
---@alias map.Spooled (string|{ place: integer, size: integer })[]

---@return map.Spool
function Spool.new()
  return setmetatable({ held = 0 }, Spool)
end

---@generic T
---@param result? T
---@param why? string
---@return T
local function checked(result, why)
  return result or error("a map this large needs room for a file in /tmp: " .. tostring(why), 0)
end

---@param list map.Spooled
---@param text string
function Spool:add(list, text)
  if self.held + #text <= MAX_HELD_BYTES then
    list[#list + 1], self.held = text, self.held + #text
  else
    self.file = self.file or checked(io.tmpfile())
    list[#list + 1] = { place = checked(self.file:seek("end")), size = #text }
    checked(self.file:write(text))
  end
end

---@param list map.Spooled
---@return fun(): string?
function Spool:texts(list)
  local index = 0
  return function()
    index = index + 1
    local item = list[index]
    if type(item) ~= "table" then
      return item
    end
    checked(self.file:seek("set", item.place))
    return checked(self.file:read(item.size))
  end
end

function Spool:__close()
  local _ <close> = self.file
end

return Spool
