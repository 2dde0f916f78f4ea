-- Where requests go: the provider, its URL and its key. A key is paired only with its own destination.

local keys = require("models.keys")
local registry = require("models.registry")
local variables = require("models.variables")

local expanded = variables.expanded

local STRENGTHS = { user = 1, project = 2, file = 3, env = 4, flag = 5 }
local SWITCHED = 6
local URL_VARIABLES = { "MOONLET_BASE_URL", "LLM_BASE_URL" }

local route = { secret_name = keys.secret_name }

---A provider's fields, with `base_url` and `api_key` settled. Without `name`, it is just some server.
---@alias models.Route table<string, any>

---@param url? string
---@return string?
local function origin_of(url)
  return url and url:lower():match("^%a+://[^/?]+")
end

---@param url string
---@return boolean
function route.is_loopback(url)
  local host = (origin_of(url) or ""):gsub("^.*[/@]", ""):gsub(":%d+$", "")
  return host == "localhost" or host == "[::1]" or host == "0.0.0.0" or host:find("^127[%d.]+$") ~= nil
end

---@param provider table
---@return models.Route
local function at_own_url(provider)
  local url = variables.url(provider.url_variables)
  if url and provider.name == "openai" and origin_of(url) ~= origin_of(provider.base_url) then
    -- This variable mostly leads to other makers' servers, and all of those speak Chat Completions.
    provider.api, provider.may_lack_model = "chat", true
  end
  provider.is_redirected = url ~= nil
  provider.base_url = url or expanded(provider.base_url, ("providers.%s.base_url"):format(provider.name))
  if not provider.base_url then
    local login = require("models.saved_login").read()
    if login.provider == provider.name then
      provider.base_url = login.base_url
    end
  end
  return provider
end

---@param provider table
---@param only_own? boolean not one from a project that is not trusted
---@return boolean
function route.has_key(provider, only_own)
  -- Looking the URL up first tells which keys stand beside a skipped one.
  local is_redirected = variables.url(provider.url_variables) ~= nil
  local has_url = is_redirected or provider.base_url ~= nil
  local found = has_url
    and (provider.api_key and {} or variables.find(provider.key_variables, provider.url_variables))
  return found and not (only_own and found.is_weak) or false
end

---@return models.Route?
local function from_login()
  local login = require("models.saved_login").read()
  local provider = registry.provider(login.provider)
  local found = provider and at_own_url(provider)
    or { api = "chat", base_url = login.base_url, secret = login.secret }
  found.model = login.model or found.model
  return found.base_url and found or nil
end

---@param only_own? boolean
---@return models.Route?
local function from_variables(only_own)
  local providers = registry.providers()
  for _, provider in ipairs(providers) do
    if route.has_key(provider, true) then
      return at_own_url(provider)
    end
  end
  for _, provider in ipairs(providers) do
    if variables.url(provider.url_variables) then
      return at_own_url(provider)
    end
  end
  for _, provider in ipairs(only_own and {} or providers) do
    if route.has_key(provider) then
      return at_own_url(provider)
    end
  end
end

---@param name string of a setting
---@return string[]
local function variables_for(name)
  return { "MOONLET_" .. name:upper(), "LLM_" .. name:upper() }
end

---@param name string of a setting
---@return string? value unless only a project that is not trusted gives one
local function own_setting(name)
  local found = variables.find(variables_for(name), URL_VARIABLES)
  return moonlet.settings[name] or found and not found.is_weak and found.value or nil
end

---@param name? string
---@return table? provider
---@return string? name without its prefix
local function split_prefix(name)
  local prefix, rest = (name or ""):match("^([^/]+)/(.*)$")
  local provider = registry.provider(prefix)
  if not provider then
    return nil, name
  end
  return provider, rest ~= "" and rest or nil
end

---Whether a project's value would displace a choice of the user's, which may have been made in another way.
---@param name string of a setting
---@param value string
---@return any
local function would_displace(name, value)
  if moonlet.settings[name] or (name ~= "model" and name ~= "provider") then
    return moonlet.settings[name]
  elseif own_setting("base_url") then
    return name == "provider"
  end
  local prefixed = name == "provider" and registry.provider(value) or name == "model" and split_prefix(value)
  local own = registry.provider(own_setting("provider")) or from_login() or from_variables(true)
  local theirs = prefixed or not own_setting("provider") and registry.maker(value)
  local has_model = name == "model" and require("models.saved_login").read().model
  local own_model = name == "provider" and own_setting("model")
  own = own or own_model and (split_prefix(own_model) or registry.maker(own_model)) or nil
  return has_model or own and theirs and own.name ~= theirs.name
end

---A setting and how strongly it was given. A .env file comes between the environment and the config files.
---That of a project that is not trusted counts only where the user has made no choice.
---@param name string
---@return string? value
---@return integer strength
---@return models.Variable? variable that gave the key, if a file did
function route.setting(name)
  local value, source = moonlet.settings[name], moonlet.find("setting", name).source
  local strength = value and (STRENGTHS[source] or STRENGTHS.flag) or 0
  local names = strength < STRENGTHS.file and variables_for(name) or nil
  local url = names and name == "base_url" and variables.url(names)
  local found = names and name ~= "base_url" and variables.find(names, URL_VARIABLES)
  if url then
    return url, STRENGTHS.file
  elseif found and found.is_weak and would_displace(name, found.value) then
    require("std.once").warn(
      ("skipped %s, since you have your own; with --trust it counts"):format(found.origin)
    )
  elseif found then
    -- Whether a key is used is decided later.
    return name == "api_key" and found.value or variables.use(found), STRENGTHS.file, found
  end
  return expanded(value, ('the setting "%s"'):format(name)), strength
end

---@return models.Route?
local function from_local_servers()
  for url in moonlet.settings.local_servers:gmatch("[^,%s]+") do
    local found = { is_local = true, api = "chat", price = { input = 0, output = 0 } }
    for _, provider in ipairs(registry.providers()) do
      if provider.is_local and origin_of(provider.base_url) == origin_of(url) then
        found = provider
      end
    end
    local is_bare_host = url:find("^%a+://[^/]+/?$")
    found.base_url = is_bare_host and url:gsub("/$", "") .. "/v1" or url
    found.listed = require("models.servers").list(found)
    if found.listed[1] then
      return found
    end
  end
end

---@param url string
---@param provider? table
---@return models.Route
local function at_chosen_url(url, provider)
  -- A preset's own host gets that preset's quirks and key.
  if not provider and url:find("^https:") then
    for _, candidate in ipairs(registry.providers()) do
      if candidate.rank and origin_of(candidate.base_url) == origin_of(url) then
        provider = candidate
      end
    end
  end
  local chosen = { base_url = url, is_redirected = true, is_chosen_url = true }
  return registry.merge(provider or { api = "chat" }, chosen)
end

---@return models.Variable? key the `api_key` setting
---@return integer strength
local function general_key()
  local value, strength, variable = route.setting("api_key")
  local from_file = variable and variable.is_projects and variable
  return from_file or value and { value = value, origin = "the api_key setting" }, strength
end

---@param name string
---@return table
local function provider_named(name)
  local provider = registry.provider(name)
  if provider then
    return provider
  end
  local names = {}
  for index, known in ipairs(registry.providers()) do
    names[index] = known.name
  end
  local suggestion = moonlet.text.suggest(name, names)
  local help = suggestion ~= "" and suggestion or "; the providers are " .. table.concat(names, ", ")
  error({ problem = ('unknown provider "%s"%s'):format(name, help) })
end

---Which provider the settings name, if any.
---@param switched? string
---@return table? provider
---@return string? model
---@return integer strength of what named the provider
---@return boolean? is_guess it is only the maker of the model that was named
local function named(switched)
  -- This comes first, since trust in a project's URL extends to what stands beside it.
  local url, url_strength = route.setting("base_url")
  local model, model_strength = switched, SWITCHED
  if not switched then
    model, model_strength = route.setting("model")
  end
  local provider_name, strength = route.setting("provider")
  local provider = provider_name and provider_named(provider_name)
  if url and url_strength >= strength then
    return provider, model, strength
  end
  local prefixed, bare = split_prefix(model)
  local maker = prefixed or (model and registry.maker(model))
  if not provider then
    return maker, bare, maker and model_strength or 0, not prefixed
  end
  -- OpenRouter's own model names have prefixes, and so a prefix outranks only a weaker choice of provider.
  local resells = (provider.model or ""):find("/") and not switched
  if prefixed and prefixed.name == provider.name then
    return prefixed, bare, strength
  elseif prefixed and model_strength > strength and not resells then
    return prefixed, bare, model_strength
  end
  -- A model that was set more weakly, beside a URL or for another provider, was not meant for this one.
  local is_left_over = model_strength < strength and (url or (maker and maker.name ~= provider.name))
  return provider, not is_left_over and model or nil, strength
end

---The `api_key` setting belongs to the URL, provider or model that it was set beside.
---@param provider table
---@param strength integer of what named the provider
---@return models.Route
local function to_provider(provider, strength)
  local key, key_strength = general_key()
  local is_its_key = key_strength >= strength
    or (key_strength >= STRENGTHS.file and not route.setting("base_url"))
  if key and strength == SWITCHED then
    is_its_key = (named() or {}).name == provider.name
  end
  return keys.attach(at_own_url(provider), is_its_key and key or nil, key_strength == STRENGTHS.flag)
end

---A key given for no provider in particular goes only to a URL that the user set.
---@param found? models.Route
---@return models.Route?
local function to_whatever(found)
  local key, strength = general_key()
  return found and keys.attach(found, found.is_redirected and key or nil, strength == STRENGTHS.flag)
end

---Raises `{ problem }` when the settings can't be followed.
---@param switched? string a model's name that takes the place of the `model` setting
---@return models.Route? route nil when nothing is set up
---@return string? model
function route.find(switched)
  local provider, model, strength, is_guess = named(switched)
  local url, url_strength = route.setting("base_url")
  local api, api_strength = route.setting("api")
  ---@type models.Route?
  local found
  if url and url_strength >= strength then
    found = keys.attach(at_chosen_url(url, provider), (general_key()), true)
  elseif provider then
    found = to_provider(provider, strength)
    if api_strength < math.min(strength, STRENGTHS.env) then
      -- It was set for the server that this provider displaces.
      api = nil
    end
    -- Without its maker's key, a model may be on a gateway that is set up.
    local other = is_guess
      and not (found.api_key or found.is_redirected)
      and (from_login() or from_variables())
    if other and (other.is_redirected or not other.rank or other.name == "azure") then
      found = to_whatever(other)
    end
  else
    found = to_whatever(from_login() or from_variables() or from_local_servers())
  end
  if found then
    found.chosen_api = api
  end
  return found, model
end

return route
