-- What Lua's `table` lacks.

local lists = {}

---@generic T
---@param list T[]
---@param more? T[]
---@return T[] list with `more` added at its end
function lists.extend(list, more)
  return more and table.move(more, 1, #more, #list + 1, list) or list
end

---@generic T
---@param list T[]
---@param is_wanted fun(item: T): any
---@return T[]
function lists.filter(list, is_wanted)
  local kept = {}
  for _, item in ipairs(list) do
    if is_wanted(item) then
      table.insert(kept, item)
    end
  end
  return kept
end

---@generic T
---@param list T[]
---@param is_wanted fun(item: T): any
---@return T? first
function lists.find(list, is_wanted)
  for _, item in ipairs(list) do
    if is_wanted(item) then
      return item
    end
  end
end

---@generic T
---@param list T[]
---@param other T[]
---@return T[] items of the list that the other lacks
function lists.without(list, other)
  local is_in_other = {}
  for _, item in ipairs(other) do
    is_in_other[item] = true
  end
  return lists.filter(list, function(item)
    return not is_in_other[item]
  end)
end

---@generic T
---@param list T[]
---@param first integer
---@param last integer
---@return T[]
function lists.slice(list, first, last)
  return table.move(list, first, last, 1, {})
end

---@param text string
---@return string[]
function lists.lines(text)
  local lines = {}
  for line in (text .. "\n"):gmatch("([^\n]*)\n") do
    table.insert(lines, line)
  end
  return lines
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
