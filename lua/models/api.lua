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

---llama.cpp says how many. Ollama does not, and takes one at a time unless it is set up for more.
---@param model moonlet.Model
---@return integer? slots how many requests its server works on at once, if that is a local one
function api.slots(model)
  if not (model.base_url and (model.is_local or require("models.places").is_loopback(model.base_url))) then
    return nil
  end
  local query, server = require("models.query"), model --[[@as models.Server]]
  return query.size(query.ask(server, "/props").total_slots)
    or query.ask(server, "/api/ps").models and 1
    or nil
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

---Where a model that is not for chat is served: by the provider in front of its name, or else beside the chat model.
---@param name string
---@param agent moonlet.Agent
---@return models.Server?
---@return string name_or_why the name is without its provider
function api.server_of(name, agent)
  local given, places = require("models.given"), require("models.places")
  local provider, bare = given.split_prefix(name)
  -- "Qwen/…" and "google/…" name a model's maker, who is not to get the project's text for that.
  if not (provider and bare and name == provider.name .. "/" .. bare) then
    local model = require("std.mode").root(agent):model()
    local problem = model.error or not model.base_url and "the chat model has no URL"
    return not problem and model --[[@as models.Server]] or nil, problem or name
  end
  local is_found, found = pcall(function()
    local chosen = registry.provider((given.setting("provider")))
    -- That URL, and the key beside it, are the chat model's.
    if given.setting("base_url") and not (chosen and chosen.name == provider.name) then
      return require("models.keys").attach(places.at_own_url(provider))
    end
    return (route.find(name))
  end)
  if not is_found then
    return nil, found.problem or error(found, 0)
  elseif not found.base_url then
    return nil, ('the provider "%s" has no URL'):format(provider.name)
  elseif found.key_variables and not (found.key_origin or found.is_redirected or found.is_local) then
    return nil, ("%s needs a key; set %s"):format(provider.name, found.key_variables[1])
  end
  found.base_url = places.completed(found, found.base_url)
  return found, bare
end

---Sends JSON with the server's key and headers. A key that a command prints is fetched anew if it is refused.
---@param server models.Server
---@param url string
---@param body string
---@param timeout number
---@param refused? string a key that no longer works
---@return moonlet.Response? response
---@return string? why
---@return string? kind "transient" if it may pass
function api.post(server, url, body, timeout, refused)
  local key, why = server.api_key, nil
  if server.key_command then
    key, why = require("models.key_command").key(server, refused)
  end
  if why then
    return nil, why
  end
  local headers = require("models.query").headers_for(server, key)
  headers["content-type"] = headers["content-type"] or "application/json"
  local response, problem, kind =
    moonlet.http({ url = url, headers = headers, body = body, timeout = timeout })
  if response and response.status == 401 and server.key_command and not refused then
    response:close()
    return api.post(server, url, body, timeout, key)
  end
  return response, problem, kind
end

return api
