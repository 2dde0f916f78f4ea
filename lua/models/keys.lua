-- Which key a route gets. Any of the user's comes before one from a project that is not trusted.

local variables = require("models.variables")

local expanded = variables.expanded

local GENERAL_VARIABLES = { "MOONLET_API_KEY", "LLM_API_KEY" }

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
  if found.api_key then
    return { value = expanded(found.api_key, origin), origin = origin }
  end
  return found.key_command and { origin = ("providers.%s.key_command"):format(found.name) }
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
  local configured = not own(first) and configured_key(found)
  local users = own(first) or configured or own(variable) or own(general) or stored_key(found)
  local shared = not users and variables.find(found.shared_key_variables)
  local key = users or own(shared) or first or variable or general or shared
  found.api_key, found.key_origin = key and variables.use(key) or nil, key and key.origin or nil
  found.key_command = configured and not configured.value and found.key_command or nil
  return found
end

---Whether the user has a key for it, as opposed to a project that is not trusted.
---@param provider table
---@return boolean
function keys.has_own(provider)
  local shared = variables.find(provider.shared_key_variables)
  return require("models.places").has_key(provider, true)
    or require("secrets.api").is_stored(keys.secret_name(provider))
    or shared ~= nil and not shared.is_weak
end

---What a variable of the environment hides: a key that the user has also put somewhere else.
---@param model moonlet.Model
---@return string? variable
---@return string? place of the other key
function keys.overridden(model)
  local provider = require("models.registry").provider(model.provider)
  local variable = model.key_origin == "the api_key setting" and variables.in_environment(GENERAL_VARIABLES)
    or variables.in_environment({ model.key_origin })
  if not variable or variable.value ~= model.api_key then
    return nil
  end
  local path = moonlet.paths.config .. "/config.json"
  local config = moonlet.json.decode(moonlet.fs.read(path) or "", { lenient = true })
  local written = type(config) == "table" and type(config.api_key) == "string" and config.api_key
  local has_stored, stored = pcall(stored_key, provider or { secret = model.secret })
  for _, other in ipairs({
    has_stored and stored or {},
    variables.in_users_file(variable.origin) or {},
    written and { value = require("secrets.api").expand(written), origin = "api_key in " .. path } or {},
  }) do
    if other.value and other.value ~= model.api_key then
      return variable.origin, other.origin
    end
  end
end

return keys
