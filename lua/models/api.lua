-- What other features may ask about models.

local choice = require("models.choice")
local registry = require("models.registry")
local route = require("models.route")

local api = { full_name = choice.full_name, keep_own = choice.keep_own, merge = registry.merge }

api.overridden_key = require("models.keys").overridden

---The next model is described anew, with the key that is stored then.
api.forget = choice.forget

---@param provider string asked for if it is empty
---@param agent moonlet.Agent
---@return string? report
---@return string? why
function api.login(provider, agent)
  return require("models.login")(provider, agent)
end

---Asks the model's server.
---@param model moonlet.Model
---@return string[] names of the models that it has, as /model takes them
function api.names_on_server(model)
  local names, entries = {}, require("models.servers").list(model --[[@as models.Server]])
  for index, entry in ipairs(entries) do
    names[index] = choice.full_name(setmetatable({ name = entry.id }, { __index = model }))
  end
  return names
end

---@return string[] names of the known models of each hosted provider for which there is a key
function api.names_with_a_key()
  local names = {}
  for _, provider in ipairs(registry.providers()) do
    local has_key = route.has_key(provider) or require("secrets.api").is_stored(route.secret_name(provider))
    for _, name in ipairs(has_key and not provider.is_local and registry.models_of(provider) or {}) do
      table.insert(names, provider.name .. "/" .. name)
    end
  end
  return names
end

return api
