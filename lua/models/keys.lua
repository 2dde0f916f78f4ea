-- Which key a route gets. Any of the user's comes before one from a project that is not trusted.

local variables = require("models.variables")

local expanded = variables.expanded

local keys = {}

---@param provider table
---@return string
function keys.secret_name(provider)
  return provider.key_variables and provider.key_variables[1]
    or provider.name:upper():gsub("%W", "_") .. "_API_KEY"
end

---@param found models.Route
---@return models.Variable?
local function configured_key(found)
  local origin = ("providers.%s.api_key"):format(found.name)
  return found.api_key and { value = expanded(found.api_key, origin), origin = origin }
end

---@param found models.Route
---@return models.Variable?
local function stored_key(found)
  local secret = found.secret or found.name and keys.secret_name(found)
  if secret and require("secrets.api").is_stored(secret) then
    return {
      value = expanded(("${secret:%s}"):format(secret), "the stored key"),
      origin = "the secret " .. secret,
    }
  end
end

---@param found models.Route
---@param general? models.Variable the `api_key` setting, if it can have been meant for this route
---@param general_wins? boolean over the provider's own key
---@return models.Route
function keys.attach(found, general, general_wins)
  local function own(key)
    return key and not key.is_weak and key
  end
  local first, variable = general_wins and general, variables.find(found.key_variables, found.url_variables)
  local users = own(first) or configured_key(found) or own(variable) or own(general) or stored_key(found)
  local key = users or first or variable or general
  found.api_key, found.key_origin = key and variables.use(key), key and key.origin
  return found
end

return keys
