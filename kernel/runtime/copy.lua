-- A shallow copy, so that layers can change an event and leave the caller's table alone.

---@param original table
---@return table
return function(original)
  local copy = {}
  for key, value in pairs(original) do
    copy[key] = value
  end
  return copy
end
