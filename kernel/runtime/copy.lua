-- A shallow copy of a table.

---@param original table
---@return table
return function(original)
  local copy = {}
  for key, value in pairs(original) do
    copy[key] = value
  end
  return copy
end
