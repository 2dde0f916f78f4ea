-- The name that a misspelt word probably meant. Only a mistake loads this.

local native = require("native")

---Comparing takes time by the square of the length, and no name is this long.
local MAX_MISSPELT_LENGTH = 100

---@param word string
---@param names string[]|table<string, any> a list of names, or a table with names as keys
---@return string? nearest unless no name is close
return function(word, names)
  if #word > MAX_MISSPELT_LENGTH then
    return nil
  end
  local best
  -- One slip is forgiven, and one more for every three letters.
  local best_distance = #word // 3 + 2
  for key, value in pairs(names) do
    local name = type(key) == "string" and key or value
    local apart = native.edit_distance(word:lower(), name:lower())
    if #word >= 3 and name:find(word, 1, true) then
      apart = math.min(apart, 2)
    end
    if apart < best_distance or (best and apart == best_distance and name < best) then
      best, best_distance = name, apart
    end
  end
  return best
end
