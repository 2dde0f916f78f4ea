-- The servers that a user has set up, in one way or another, and those that run on the machine.

local registry = require("models.registry")
local variables = require("models.variables")

local DEFAULT_PORTS = { http = ":80", https = ":443" }

local places = {}

---A provider's fields, with `base_url` and `api_key` settled. Without `name`, it is just some server.
---@alias models.Route table<string, any>

---@param url? string
---@return string?
local function origin_of(url)
  return url and url:lower():match("^%a+://[^/?]+")
end

---@param url string
---@return boolean
function places.is_loopback(url)
  local host = (origin_of(url) or ""):gsub("^.*[/@]", ""):gsub(":%d+$", "")
  return host == "localhost" or host == "[::1]" or host == "0.0.0.0" or host:find("^127[%d.]+$") ~= nil
end

---Reads a variable as Ollama does its own: any of scheme, host and port may be missing. The server is started with it
---too, so it may name all of the machine's addresses.
---@param provider table
---@return string? url unless the user has configured another
local function url_from_host(provider)
  local given = (provider.host_variable and os.getenv(provider.host_variable) or ""):match("[^%s\"']+")
  if not given or (moonlet.settings.providers[provider.name] or {}).base_url then
    return nil
  end
  local scheme = given:match("^(%a+)://")
  local address, path = given:gsub("^%a+://", ""):match("^([^/]*)(.-)/*$")
  address = address:find("^[%x:]*:[%x:]*:%x*$") and "[" .. address .. "]" or address
  local port = address:match(":%d+$") or DEFAULT_PORTS[scheme] or provider.base_url:match(":%d+")
  local host = address:gsub(":%d+$", "")
  host = (host == "" or host == "0.0.0.0") and "127.0.0.1" or host == "[::]" and "[::1]" or host
  return ("%s://%s%s%s/v1"):format(scheme or "http", host, port, (path:gsub("/v1$", "")))
end

---@param provider table
---@return models.Route
function places.at_own_url(provider)
  local url = variables.url(provider.url_variables)
  if url and provider.name == "openai" and origin_of(url) ~= origin_of(provider.base_url) then
    -- This variable mostly leads to other makers' servers, and all of those speak Chat Completions.
    provider.api, provider.may_lack_model = "chat", true
  end
  provider.is_redirected = url ~= nil
  provider.base_url = url
    or url_from_host(provider)
    or variables.expanded(provider.base_url, ("providers.%s.base_url"):format(provider.name))
  if not provider.base_url then
    local login = require("models.saved_login").read()
    if login.provider == provider.name then
      provider.base_url = login.base_url
    end
  end
  return provider
end

---@param provider table
---@return boolean
function places.is_redirected(provider)
  return variables.url(provider.url_variables) ~= nil
end

---Whether the user has pointed a preset at another server, by a variable or in a config file.
---@param provider table
---@return boolean
function places.is_moved(provider)
  return places.is_redirected(provider) or (moonlet.settings.providers[provider.name] or {}).base_url ~= nil
end

---@param provider table
---@param only_own? boolean not one from a project that is not trusted
---@return boolean
function places.has_key(provider, only_own)
  -- Looking the URL up first tells which keys stand beside a skipped one.
  local is_redirected = places.is_redirected(provider)
  local has_url = is_redirected or provider.base_url ~= nil
  local is_configured = provider.api_key or provider.key_command
  local found = has_url
    and (is_configured and {} or variables.find(provider.key_variables, provider.url_variables))
  return found and not (only_own and found.is_weak) or false
end

---@return models.Route?
function places.from_login()
  local login = require("models.saved_login").read()
  local provider = registry.provider(login.provider)
  local found = provider and places.at_own_url(provider)
    or { api = "chat", base_url = login.base_url, secret = login.secret }
  found.model = login.model or found.model
  return found.base_url and found or nil
end

---@param only_own? boolean
---@return models.Route?
function places.from_variables(only_own)
  local providers = registry.providers()
  for _, provider in ipairs(providers) do
    if places.has_key(provider, true) then
      return places.at_own_url(provider)
    end
  end
  for _, provider in ipairs(providers) do
    if places.is_redirected(provider) then
      return places.at_own_url(provider)
    end
  end
  for _, provider in ipairs(only_own and {} or providers) do
    if places.has_key(provider) then
      return places.at_own_url(provider)
    end
  end
end

---A variable such as GOOGLE_API_KEY may be meant for another service, so it counts only if there is nothing else.
---@return models.Route?
function places.from_shared_keys()
  for _, provider in ipairs(registry.providers()) do
    if variables.find(provider.shared_key_variables) then
      return places.at_own_url(provider)
    end
  end
end

---@return models.Route[]
local function local_candidates()
  local candidates, providers = {}, registry.providers()
  for _, provider in ipairs(providers) do
    candidates[#candidates + 1] = url_from_host(provider) and places.at_own_url(registry.merge(provider))
  end
  for url in moonlet.settings.local_servers:gmatch("[^,%s]+") do
    local found = { is_local = true, api = "chat", price = { input = 0, output = 0 } }
    for _, provider in ipairs(providers) do
      if provider.is_local and origin_of(provider.base_url) == origin_of(url) then
        found = registry.merge(provider)
      end
    end
    local is_bare_host = url:find("^%a+://[^/]+/?$")
    found.base_url = is_bare_host and url:gsub("/$", "") .. "/v1" or url
    table.insert(candidates, found)
  end
  return candidates
end

---@return models.Route? route to the first that has a model, or else to the first that is running without one
function places.from_local_servers()
  local idle
  for _, found in ipairs(local_candidates()) do
    found.listed = require("models.servers").list(found)
    if found.listed[1] then
      return found
    end
    idle = idle or found.listed.is_answer and found or nil
  end
  return idle
end

---@param provider table
---@param url string
---@return boolean?
local function is_home_of(provider, url)
  for _, other in ipairs(provider.other_urls or {}) do
    if other == url:gsub("/+$", "") then
      return true
    end
  end
  for _, domain in ipairs(provider.domains or {}) do
    -- A whole address there is just some server's, and gets no key that was not given for it.
    if (origin_of(url) or ""):sub(-#domain) == domain and places.completed(provider, url) ~= url then
      return true
    end
  end
  return origin_of(provider.base_url) == origin_of(url)
end

---Adds what is missing of the provider's `url_path`.
---@param provider table
---@param url string
---@return string
function places.completed(provider, url)
  local origin, path = url:match("^(%a+://[^/?]+)([^?]-)/*$")
  local is_start = origin and provider.url_path and provider.url_path:find(path .. "/", 1, true) == 1
  return is_start and origin .. provider.url_path or url
end

---@param url string
---@param provider? table
---@return models.Route
function places.at_chosen_url(url, provider)
  -- A preset's own host gets that preset's quirks and key.
  for _, candidate in ipairs(not provider and url:find("^https:") and registry.providers() or {}) do
    provider = provider or candidate.rank and is_home_of(candidate, url) and candidate or nil
  end
  local chosen = { base_url = url, is_redirected = true, is_chosen_url = true }
  return registry.merge(provider or { api = "chat" }, chosen)
end

return places
