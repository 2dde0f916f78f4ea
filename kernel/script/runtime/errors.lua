-- Error messages that say where the mistake is, and what was probably meant.

local native = require("native")

---Comparing takes time by the square of the length, and no name is this long.
local MAX_MISSPELT_LENGTH = 100

local errors = {}

---Calls `fn`. If it raises, returns false and a message that begins with a script's file and line.
---@param fn function
---@param ... any
---@return boolean ok
---@return any ...
function errors.try(fn, ...)
  return xpcall(fn, function(raised)
    local message = tostring(raised):gsub("^runtime error: ", ""):gsub("\nstack traceback:.*", "")
    message = message:gsub("^bundled:runtime/[%w_]+%.lua:%d+: ", "")
    if message:find("^[^\n]-%.lua:%d+: ") then
      return message
    end
    -- A tail call leaves no frame behind, so fall back on where the function starts.
    local position = native.script_position() or native.definition_of(fn)
    if position:find("^bundled:runtime/") then
      return message
    end
    return position .. ": " .. message
  end, ...)
end

---Raises an error for a script's mistake. `try` adds the position.
---@param message string
---@param ... any values for `string.format`
function errors.misuse(message, ...)
  error(message:format(...), 0)
end

---Turns "string|nil" into a set, once: these checks run thousands of times at every start.
---@type table<string, table<string, true>>
local sets = setmetatable({}, {
  __index = function(known, kinds)
    known[kinds] = {}
    for kind in kinds:gmatch("%a+") do
      known[kinds][kind] = true
    end
    return known[kinds]
  end,
})

---@param value any
---@param kinds string Lua types, such as "string|nil"
---@param what string
function errors.expect(value, kinds, what)
  if not sets[kinds][type(value)] then
    errors.misuse("%s must be a %s, not %s", what, kinds:gsub("|nil", ""):gsub("|", " or a "), type(value))
  end
end

---For each table of fields, the names of those that can't be left out.
---@type table<table, string[]>
local required = setmetatable({}, {
  __mode = "k",
  __index = function(known, fields)
    known[fields] = {}
    for name, kinds in pairs(fields) do
      if not sets[kinds]["nil"] then
        table.insert(known[fields], name)
      end
    end
    return known[fields]
  end,
})

---Checks a definition against the types that its fields may have. A misspelt field must not pass unseen.
---@param definition table
---@param fields table<string, string>
---@param what string
function errors.expect_fields(definition, fields, what)
  if type(definition) ~= "table" then
    errors.expect(definition, "table", "the argument of " .. what)
  end
  local unfit
  for name, value in pairs(definition) do
    if not fields[name] then
      errors.misuse('%s: unknown field "%s"%s', what, name, errors.suggestion(tostring(name), fields))
    elseif not sets[fields[name]][type(value)] then
      unfit = name
    end
  end
  for _, name in ipairs(required[fields]) do
    if definition[name] == nil then
      unfit = name
    end
  end
  if unfit then
    errors.expect(definition[unfit], fields[unfit], ('%s: "%s"'):format(what, unfit))
  end
end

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

---`; did you mean "x"?`, or nothing when no name is close.
---@param word string
---@param names string[]|table<string, any> a list of names, or a table with names as keys
---@return string
function errors.suggestion(word, names)
  if #word > MAX_MISSPELT_LENGTH or not names then
    return ""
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
  return best and ('; did you mean "%s"?'):format(best) or ""
end

return errors
