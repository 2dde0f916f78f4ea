-- JSON for the page, with no secret in it.

---Each string is masked before it is escaped, since an escaped secret would not be recognised.
---@param value any
---@return any
local function masked(value)
  if type(value) == "string" then
    return moonlet.text.masked(value)
  elseif type(value) ~= "table" then
    return value
  end
  local copy = setmetatable({}, getmetatable(value))
  for key, field in pairs(value) do
    copy[masked(key)] = masked(field)
  end
  return copy
end

---@param value table
---@return string
return function(value)
  return moonlet.json.encode(masked(value))
end
