-- Puts together all that is known of a model: its route, the catalog, the user's settings, the server's word.

local effort = require("models.effort")
local registry = require("models.registry")
local route = require("models.route")

local ASSUMED_WINDOW = 128000
---Some providers count the cap against the window or a rate limit, so a model's full one is not asked for.
local USUAL_MAX_OUTPUT = 64000
local TIMEOUTS = { first_byte = 600, idle = 300 }
---A slow machine can take this long to read a prompt, and some servers send an event before they begin.
local LOCAL_TIMEOUTS = { first_byte = 1800, idle = 1800 }
---These belong to one protocol, and mean nothing on a provider's other endpoints.
local QUIRKS = { "body", "thinking_body", "no_thinking_body", "effort_field", "max_output_field", "prefixes" }

---@param problem string
local function fail(problem)
  error({ problem = problem })
end

---@return moonlet.Model
local function nothing_set_up()
  local names = {}
  for _, provider in ipairs(registry.providers()) do
    if provider.key_variables then
      table.insert(names, provider.key_variables[1])
    end
  end
  local lines = {
    "no model is set up. Do one of these:",
    "  set a key: " .. table.concat(names, ", "),
    "  name a server: --base-url and --model, or LLM_BASE_URL, LLM_MODEL and LLM_API_KEY",
    "  start Ollama, llama.cpp, vLLM or LM Studio",
    "  run moonlet /login",
  }
  if moonlet.settings.api_key then
    lines[1] = "a key is set, but not whose it is; pass --provider, or do one of these:"
  end
  return { name = "none", error = table.concat(lines, "\n"), needs_login = true }
end

---@param found models.Route
local function check(found)
  local variable = found.url_variables and found.url_variables[#found.url_variables]
  if not found.base_url then
    fail(('the provider "%s" has no URL; set %s'):format(found.name, variable or "its base_url"))
  elseif not found.base_url:find("^https?://[^/]") then
    fail("the base URL must begin with http:// or https://, as in http://localhost:8080/v1")
  elseif found.key_variables and not (found.api_key or found.is_redirected or found.is_local) then
    fail(("%s needs a key; set %s, or run moonlet /login"):format(found.name, found.key_variables[1]))
  elseif found.api_key and (found.api_key:find("%S%c+%S") or found.api_key:find("[^%s!-~]")) then
    fail(("the key from %s holds a line break or a character that is not ASCII"):format(found.key_origin))
  end
  if found.url_path and found.base_url:find("^%a+://[^/]+/?$") then
    found.base_url = found.base_url:gsub("/$", "") .. found.url_path
  end
end

---For when the user named no model.
---@param found models.Route
---@return string
local function default_name(found)
  if found.model and not found.may_lack_model then
    return found.model
  end
  local why
  if not found.listed then
    found.listed, why = require("models.servers").list(found)
  end
  for _, entry in ipairs(found.listed) do
    if entry.id == found.model then
      return entry.id
    end
  end
  if why and found.is_local then
    fail(why .. "; is the server running?")
  end
  -- A server with one model ignores the name, and any other will say what it wants.
  return found.listed[1] and found.listed[1].id or found.model or "default"
end

---@param found models.Route
---@param name string
---@return moonlet.Model
local function lay_together(found, name)
  local known = not found.is_local and registry.known(name) or nil
  local configured = registry.configured(name, found.name)
  local api = found.chosen_api or configured.api or found.api
  local own_provider = registry.merge(moonlet.settings.providers[found.name or ""])
  if api ~= found.api then
    for _, quirk in ipairs(QUIRKS) do
      found[quirk] = own_provider[quirk]
    end
  end
  for prefix, fields in pairs(found.prefixes or {}) do
    if name:sub(1, #prefix) == prefix then
      found = registry.merge(found, fields)
    end
  end
  local facts = { window = own_provider.window, price = own_provider.price, efforts = own_provider.efforts }
  local model = registry.merge(found, known, facts, configured)
  -- Half of one price and half of another would be neither.
  model.price = configured.price or facts.price or model.price
  model.name = name
  model.provider = found.name
  model.api = api
  model.is_known = known ~= nil
  model.window = moonlet.settings.context_window or model.window

  -- On Chat Completions the cap's name varies, so none is sent to a server of unknown make.
  local can_cap = api ~= "chat" or (found.name and api == found.api and not found.may_lack_model)
  local usual
  if can_cap and model.max_output then
    usual = math.min(model.max_output, USUAL_MAX_OUTPUT, (model.window or ASSUMED_WINDOW) // 4)
  end
  model.max_output = moonlet.settings.max_output or configured.max_output or own_provider.max_output or usual
  return model
end

---Given a URL and a model, moonlet sends nothing but its requests, unless there are signs of a local model's server.
---@param found models.Route
---@param name string
---@return boolean
local function may_ask(found, name)
  if found.is_local or not route.is_loopback(found.base_url) then
    return found.is_local == true
  elseif found.listed then
    return found.listed[1] ~= nil
  end
  local port = found.base_url:match("^%a+://[^/]*(:%d+)")
  local is_at_usual_port = port and moonlet.settings.local_servers:find(port .. "%f[%D]")
  return (is_at_usual_port or name:lower():find("%d[bm]%f[%A]") or name:find("%.gguf$")) ~= nil
end

---A local server may tell the window that it runs with, and the model's size, which decides the profile.
---@param found models.Route
---@param model moonlet.Model
local function ask_the_server(found, model)
  local profile = moonlet.find("setting", "profile")
  local wants_size = profile and not profile.source
  if (wants_size or not model.window) and may_ask(found, model.name) then
    local servers = require("models.servers")
    local listed = found.listed or servers.list(found)
    if found.is_local or listed[1] then
      model.window = model.window or servers.window(found, model.name, listed)
      model.parameters = wants_size and servers.parameters(found, model.name, listed) or nil
    end
  end
end

---@param switched? string
---@return moonlet.Model
local function describe(switched)
  local found, name = route.find(switched)
  if not found then
    return nothing_set_up()
  end
  check(found)
  local model = lay_together(found, name or default_name(found))
  ask_the_server(found, model)
  model.is_window_assumed = not model.window
  model.window = model.window or ASSUMED_WINDOW

  local settings = moonlet.settings
  local timeouts = (found.is_local or route.is_loopback(found.base_url)) and LOCAL_TIMEOUTS or TIMEOUTS
  model.first_byte_timeout = settings.first_byte_timeout or timeouts.first_byte
  model.idle_timeout = settings.idle_timeout or timeouts.idle
  model.retries = settings.retries
  model.listed, model.prefixes = nil, nil

  local wanted = moonlet.store.effort or route.setting("effort") or "default"
  if wanted ~= "default" and not effort.parse(wanted) then
    fail(('unknown effort "%s"; use one of %s'):format(wanted, table.concat(effort.LEVELS, ", ")))
  end
  effort.apply(model, effort.parse(wanted))
  if model.headers or model.body then
    local _, why = require("secrets.api").expand({ model.headers, model.body })
    if why then
      fail(why)
    end
  end
  return model
end

---@param switched? string a model's name that takes the place of the `model` setting
---@return moonlet.Model model with an `error` if it can't be used
return function(switched)
  local described, model = pcall(describe, switched)
  if described then
    return model
  end
  local failure = model --[[@as any]]
  if type(failure) ~= "table" or not failure.problem then
    error(failure, 0)
  end
  return { name = switched or "none", error = failure.problem }
end
