-- What Lua's `table` lacks.

local lists = {}

---@generic T
---@param list T[]
---@param more? T[]
---@return T[] list with `more` added at its end
function lists.extend(list, more)
  return more and table.move(more, 1, #more, #list + 1, list) or list
end

---@param words string between spaces
---@return table<string, true?>
function lists.set(words)
  local set = {}
  for word in words:gmatch("%S+") do
    set[word] = true
  end
  return set
end

return lists
