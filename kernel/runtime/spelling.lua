-- The name that a misspelt word probably meant. Only a mistake loads this.

---Comparing takes time by the square of the length, and no name is this long.
local MAX_MISSPELT_LENGTH = 100

---How many letters must be added, dropped, changed or swapped to turn `a` into `b`.
---@param a string
---@param b string
---@return integer
local function distance(a, b)
  local above, row = {}, {}
  for j = 0, #b do
    row[j] = j
  end
  for i = 1, #a do
    local older = above
    above, row = row, { [0] = i }
    for j = 1, #b do
      local change = a:byte(i) == b:byte(j) and 0 or 1
      row[j] = math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + change)
      if i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j) then
        row[j] = math.min(row[j], older[j - 2] + 1)
      end
    end
  end
  return row[#b]
end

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
    local apart = distance(word:lower(), name:lower())
    if #word >= 3 and name:find(word, 1, true) then
      apart = math.min(apart, 2)
    end
    if apart < best_distance or (best and apart == best_distance and name < best) then
      best, best_distance = name, apart
    end
  end
  return best
end
