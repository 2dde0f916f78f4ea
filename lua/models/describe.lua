-- Puts together all that is known of a model: its route, the catalog, the user's settings, the server's word.

local effort = require("models.effort")
local families = require("models.families")
local places = require("models.places")
local registry = require("models.registry")
local route = require("models.route")

local APIS = { chat = true, responses = true, messages = true }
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
    local name = provider.key_variables and provider.key_variables[1]
    if name and not names[name] then
      names[#names + 1], names[name] = name, true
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
  return { name = "none", error = table.concat(lines, "\n"), needs_login = true, lacks_key = true }
end

---@param found models.Route
local function check(found)
  local variable = found.url_variables and found.url_variables[#found.url_variables]
  if not found.base_url then
    fail(('the provider "%s" has no URL; set %s'):format(found.name, variable or "its base_url"))
  elseif found.chosen_api and not APIS[found.chosen_api] then
    fail(('unknown api "%s"; use chat, responses or messages'):format(found.chosen_api))
  elseif not found.base_url:find("^https?://[^/]") then
    fail("the base URL must begin with http:// or https://, as in http://localhost:8080/v1")
  elseif found.key_variables and not (found.key_origin or found.is_redirected or found.is_local) then
    local problem = "%s needs a key; set %s, or run moonlet /login"
    error({ problem = problem:format(found.name, found.key_variables[1]), lacks_key = true })
  elseif found.api_key and (found.api_key:find("%S%c+%S") or found.api_key:find("[^%s!-~]")) then
    fail(("the key from %s holds a line break or a character that is not ASCII"):format(found.key_origin))
  end
  found.base_url = places.completed(found, found.base_url)
  if found.header_variables then
    found.headers = registry.merge(require("models.extra_headers")(found), found.headers)
    found.headers = next(found.headers) and found.headers or nil
  end
end

---@param found models.Route
---@param name string
---@param told table what the server says of it
---@return moonlet.Model
local function lay_together(found, name, told)
  local known = not found.is_local and registry.known(name) or nil
  local family = not found.is_local and families.behind(name) or nil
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
  local inherited = not known and family and family.facts and family.facts(name:lower()) or nil
  local quirks = family and api == "chat" and family.over_chat or nil
  local model = registry.merge(quirks, found, inherited, known, told, facts, configured)
  -- Half of one price and half of another would be neither.
  model.price = configured.price or facts.price or told.price or model.price
  model.name = name
  model.provider = found.name
  model.api = api
  model.may_change_api = not (found.chosen_api or configured.api or own_provider.api) and found.is_redirected
  model.is_known = known ~= nil
  model.family = family and family.is_closed and family.provider or nil
  model.window = moonlet.settings.context_window or model.window
  model.is_window_told = model.window ~= nil and model.window == told.window
  model.dialect = model.lacks_tools and { text_tools = true } or nil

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
  if found.is_local or not places.is_loopback(found.base_url) then
    return found.is_local == true
  elseif found.listed then
    return found.listed[1] ~= nil
  end
  local port = found.base_url:match("^%a+://[^/]*(:%d+)")
  local is_at_usual_port = port and moonlet.settings.local_servers:find(port .. "%f[%D]")
  return (is_at_usual_port or name:lower():find("%d[bm]%f[%A]") or name:find("%.gguf$")) ~= nil
end

---A local server may tell the window that it runs with, what the model can do, and its size, which decides the profile.
---@param found models.Route
---@param name string
---@return table fields of a model
local function ask_local_server(found, name)
  local servers = require("models.servers")
  local listed = found.listed or servers.list(found)
  if not (found.is_local or listed[1]) then
    return {}
  end
  local told = require("models.abilities").of(found, name)
  local profile = moonlet.find("setting", "profile")
  told.window = not moonlet.settings.context_window and servers.window(found, name, listed) or nil
  told.parameters = profile and not profile.source and servers.parameters(found, name, listed) or nil
  return told
end

---@param found models.Route
---@param name string
---@return table fields of a model
local function ask_the_server(found, name)
  if may_ask(found, name) then
    return ask_local_server(found, name)
  end
  local own =
    registry.merge(moonlet.settings.providers[found.name or ""], registry.configured(name, found.name))
  local is_described = registry.known(name)
    or found.rank and name == found.model
    or own.price and (own.window or moonlet.settings.context_window)
  -- A key's command may ask for a password, which must wait until there is a request to send.
  local can_ask = found.listed or found.name and not found.key_command
  return can_ask and not is_described and require("models.listing")(found, name) or {}
end

---@param switched? string
---@return moonlet.Model
local function describe(switched)
  local found, name = route.find(switched)
  if not found then
    return nothing_set_up()
  end
  check(found)
  name = require("models.naming")(found, name)
  local model = lay_together(found, name, ask_the_server(found, name))
  model.is_window_assumed = not model.window
  model.window = model.window or ASSUMED_WINDOW

  local settings = moonlet.settings
  local timeouts = (found.is_local or places.is_loopback(found.base_url)) and LOCAL_TIMEOUTS or TIMEOUTS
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
  return { name = switched or "none", error = failure.problem, lacks_key = failure.lacks_key }
end
