-- Reading, checking and combining the values of settings.

local errors = require("runtime.errors")
local native = require("native")

local BOOLEANS = {
  ["true"] = true,
  yes = true,
  on = true,
  ["1"] = true,
  ["false"] = false,
  no = false,
  off = false,
  ["0"] = false,
}

---@param value any
---@return boolean
local function is_list(value)
  return type(value) == "table" and (getmetatable(value) == native.array_metatable or value[1] ~= nil)
end

---Splits at commas, but not inside parentheses, where a rule may have one.
---@param text string
---@return string[]
local function split_list(text)
  local items = setmetatable({}, native.array_metatable)
  local protected = text:gsub("%b()", function(group)
    return (group:gsub(",", "\0"))
  end)
  for item in protected:gmatch("[^,]+") do
    items[#items + 1] = item:gsub("%z", ","):match("^%s*(.*%S)")
  end
  return items
end

---@type table<string, { wanted: string, parse: (fun(text: string): any), fits: (fun(value: any): any) }>
local TYPES = {
  string = {
    wanted = "text",
    parse = tostring,
    fits = function(value)
      return type(value) == "string"
    end,
  },
  boolean = {
    wanted = "true or false",
    parse = function(text)
      return BOOLEANS[text:lower()]
    end,
    fits = function(value)
      return type(value) == "boolean"
    end,
  },
  integer = {
    wanted = "a whole number",
    parse = tonumber,
    fits = function(value)
      return math.type(value) and math.tointeger(value)
    end,
  },
  number = { wanted = "a number", parse = tonumber, fits = math.type },
  list = {
    wanted = "a list of strings",
    parse = split_list,
    fits = function(value)
      return is_list(value) and native.schema_check({ items = { type = "string" } }, value)
    end,
  },
  table = {
    wanted = "a JSON object",
    parse = native.json_decode,
    fits = function(value)
      return type(value) == "table" and not is_list(value)
    end,
  },
}

local values = { TYPES = TYPES }

---@param setting moonlet.Setting
---@param use { text?: string, value?: any } text from a flag or variable, or a value from JSON
---@return any value
---@return string? problem
function values.read(setting, use)
  local kind = TYPES[setting.type]
  local value = use.value
  if use.text and setting.type == "list" and setting.split == false then
    value = setmetatable({ use.text ~= "" and use.text or nil }, native.array_metatable)
  elseif use.text then
    value = kind.parse(use.text)
  end
  if value == nil or not kind.fits(value) then
    if use.text and setting.type ~= "table" then
      return nil, ('must be %s, not "%s"'):format(kind.wanted, use.text)
    end
    -- JSON stays out of the message: it may hold a key.
    return nil, "must be " .. kind.wanted
  elseif math.type(value) and value < (setting.minimum or 0) then
    return nil, ("must be at least %s, not %s"):format(setting.minimum or 0, value)
  elseif setting.choices and not native.schema_check({ enum = setting.choices }, value) then
    local suggestion = errors.suggestion(tostring(value), setting.choices)
    return nil,
      ('must be one of %s, not "%s"%s'):format(table.concat(setting.choices, ", "), value, suggestion)
  elseif setting.check then
    local is_fine, why = setting.check(value)
    if not is_fine then
      return nil, "is wrong: " .. tostring(why)
    end
  end
  return setting.type == "integer" and math.tointeger(value) or value
end

---Lists add up, objects merge, and otherwise the stronger value wins.
---@param weaker any
---@param stronger any
---@return any
function values.merge(weaker, stronger)
  if type(weaker) ~= "table" or type(stronger) ~= "table" or is_list(weaker) ~= is_list(stronger) then
    return stronger
  elseif is_list(stronger) then
    return table.move(stronger, 1, #stronger, #weaker + 1, weaker)
  end
  for key, value in pairs(stronger) do
    weaker[key] = values.merge(weaker[key], value)
  end
  return weaker
end

return values
