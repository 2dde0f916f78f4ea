-- A result's `structuredContent`, where it says more than the result's text.

local rpc = require("std.rpc")

local json = moonlet.json

---The data has to be an object, so the official SDKs and servers put anything else under one of these keys.
local WRAPPERS = { result = true, content = true }

---@param one any
---@param other any
---@return boolean
local function is_same(one, other)
  if type(one) ~= "table" or type(other) ~= "table" then
    return one == other
  end
  for key in pairs(other) do
    if one[key] == nil then
      return false
    end
  end
  for key, value in pairs(one) do
    if not is_same(value, other[key]) then
      return false
    end
  end
  return true
end

---@param block any
---@param value any
---@return boolean
local function spells(block, value)
  local text = rpc.table(block).type == "text" and rpc.string(block.text)
  return text and (text == value or is_same(json.decode(text), value)) or is_same(block, value)
end

---Whether one block has all of the value, or each has one of its items.
---@param blocks any[]
---@param value any
---@return boolean
local function repeats(blocks, value)
  local items = rpc.table(value)
  local is_itemized = blocks[1] ~= nil and #items == #blocks
  for index, block in ipairs(blocks) do
    if spells(block, value) then
      return true
    end
    is_itemized = is_itemized and spells(block, items[index])
  end
  return is_itemized
end

---@param answer table of tools/call
---@return string? data as JSON
return function(answer)
  local data, blocks = answer.structuredContent, rpc.table(answer.content)
  if data == nil or data == json.null or repeats(blocks, data) then
    return nil
  end
  local key, wrapped = next(rpc.table(data))
  if not (WRAPPERS[key] and next(data, key) == nil and repeats(blocks, wrapped)) then
    return json.encode(data)
  end
end
