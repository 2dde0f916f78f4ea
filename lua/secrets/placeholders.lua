-- Expands ${env:NAME} and ${secret:NAME}. Never give it text from a project that is not trusted.

local MIN_MASKED_BYTES = 8

local placeholders = {}

---@param name string of a variable
---@return boolean
local function sounds_secret(name)
  for _, word in ipairs({ "KEY", "TOKEN", "SECRET", "PASSW" }) do
    if name:upper():find(word, 1, true) then
      return true
    end
  end
  return false
end

---@param kind "env"|"secret"
---@param name string
---@return string? value
---@return string? why
local function look_up(kind, name)
  ---@type string?, string?
  local value, why = os.getenv(name), ("the variable %s is not set"):format(name)
  if kind == "secret" then
    value, why = require("secrets.store").get(name)
  end
  local is_secret = kind == "secret" or sounds_secret(name)
  if value and is_secret and #value >= MIN_MASKED_BYTES then
    moonlet.mask(value)
  end
  return value, why
end

---A loop, since `gsub` could not wait for the keyring.
---@param text string
---@return string?, string?
local function expand_text(text)
  local parts, position = {}, 1
  for start, kind, name, stop in text:gmatch("()%${(%l+):([%w_.-]+)}()") do
    if kind == "env" or kind == "secret" then
      local value, why = look_up(kind, name)
      if not value then
        return nil, ("${%s:%s}: %s"):format(kind, name, why)
      end
      table.insert(parts, text:sub(position, start - 1) .. value)
      position = stop
    end
  end
  return table.concat(parts) .. text:sub(position)
end

---Expands a string, or every string within a table, which is changed in place.
---@param value any
---@return any expanded
---@return string? why
function placeholders.expand(value)
  if type(value) == "string" then
    return expand_text(value)
  elseif type(value) ~= "table" then
    return value
  end
  local problem
  for key, inner in pairs(value) do
    local expanded, why = placeholders.expand(inner)
    if why then
      problem = why
    else
      value[key] = expanded
    end
  end
  if problem then
    return nil, problem
  end
  return value
end

return placeholders
