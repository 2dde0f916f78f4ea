-- Error messages that say where the mistake is, and what was probably meant.

local memory = require("memory")
local native = require("native")

local errors = {}

---Whether an error comes with the calls that led to it.
errors.wants_traceback = false

---@type table<table, true>
local known_tables = setmetatable({}, { __mode = "k" })

---Has a table's keys offered to a script that misspells one.
---@generic T
---@param members T
---@return T members
function errors.know(members)
  if type(members) == "table" then
    known_tables[members] = true
  end
  return members
end

---@param message string
---@return string
local function suggestion_for_nil(message)
  local kind, word = message:match("a nil value %((%a+) '([%w_]+)'%)$")
  local names, tables_by_kind = {}, { global = { [_G] = true }, field = known_tables, method = known_tables }
  for members in pairs(tables_by_kind[kind] or {}) do
    for name in pairs(members) do
      names[#names + 1] = type(name) == "string" and name ~= word and name or nil
    end
  end
  return names[1] and errors.suggestion(word, names) or ""
end

---A mistake that shows in the runtime or in `std` is its caller's.
---@param position string
---@return boolean
local function is_library(position)
  return (position:find("^bundled:runtime/") or position:find("^bundled:lua/std/")) ~= nil
end

---@param position? string
---@return boolean
local function is_in_this_file(position)
  return position ~= nil and position:find("^bundled:runtime/errors%.lua") ~= nil
end

---@param fn? function what `try` is running
---@return string? position the innermost `file:line` that is a script's
function errors.position(fn)
  local stack = native.stack()
  for index, position in ipairs(stack) do
    -- A tail call leaves no frame behind, so the start of `fn` stands in for the frame of `try`.
    if fn and index > 1 and is_in_this_file(position) and not is_in_this_file(stack[index - 1]) then
      position = native.definition_of(fn)
    end
    if not is_library(position) then
      return position
    end
  end
end

---Lua calls no handler when memory runs out, and its own message names neither the limit nor the way out.
---@param ok boolean
---@param ... any
---@return boolean ok
---@return any ...
local function explain_lack_of_memory(ok, ...)
  local message = not ok and ...
  if type(message) ~= "string" or not message:find("not enough memory", 1, true) then
    return ok, ...
  end
  collectgarbage()
  -- Which line of ours asked for the last byte is of no use to anyone.
  message = message:gsub("^bundled:%S+%.lua:%d+: ", ""):gsub("memory error: ", "")
  message = message:gsub("bad argument #%d+[^:]*: runtime error: ", "")
  return false, (message:gsub("not enough memory$", memory.refusal))
end

---Calls `fn`. If it raises, returns false and a message that begins with a script's file and line.
---@param fn function
---@param ... any
---@return boolean ok
---@return any ...
function errors.try(fn, ...)
  local function describe(raised)
    local message = tostring(raised):gsub("^runtime error: ", ""):gsub("\nstack traceback:.*", "")
    message = message:gsub("^bundled:runtime/[%w_]+%.lua:%d+: ", "")
    local is_placed = message:find("^[^\n]-%.lua:%d+: ") and not is_library(message)
    local position = not is_placed and errors.position(fn)
    message = (position and position .. ": " or "") .. message .. suggestion_for_nil(message)
    if errors.wants_traceback and not message:find("\n  from ") then
      message = table.concat({ message, table.unpack(native.stack(), 2) }, "\n  from ")
    end
    return message
  end
  return explain_lack_of_memory(xpcall(fn, describe, ...))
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
      errors.misuse('%s: unknown field "%s"%s', what, name, errors.nearest_or_all(tostring(name), fields))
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

---`; did you mean "x"?`, or nothing when no name is close.
---@param word string
---@param names string[]|table<string, any> a list of names, or a table with names as keys
---@return string
function errors.suggestion(word, names)
  local nearest = names and require("runtime.spelling")(word, names)
  return nearest and ('; did you mean "%s"?'):format(nearest) or ""
end

---@param word string
---@param fields table<string, any>
---@return string advice
function errors.nearest_or_all(word, fields)
  local names = {}
  for name in pairs(fields) do
    table.insert(names, name)
  end
  table.sort(names)
  local suggestion = errors.suggestion(word, names)
  return suggestion ~= "" and suggestion or "; the fields are " .. table.concat(names, ", ")
end

return errors
