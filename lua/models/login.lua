-- The body of /login: a provider, a key, and a note of both for later runs.

local choice = require("models.choice")
local registry = require("models.registry")
local route = require("models.route")

local OTHER = "other"
local OTHER_SECRET = "LOGIN_API_KEY"
local GAVE_UP = "nothing was set up; /login starts again"

---@param event table
---@return string? answer
---@return string? why
local function ask(event)
  local answer = moonlet.call("ask", event)
  if answer.is_error then
    return nil,
      ("%s (%s). Without a terminal, set the provider's key variable instead"):format(GAVE_UP, answer.text)
  end
  return answer.text:match("^%s*(.-)%s*$")
end

---@return string? name
---@return string? why
local function ask_for_provider()
  local names = {}
  for index, provider in ipairs(registry.providers()) do
    names[index] = provider.name
  end
  names[#names + 1] = OTHER
  return ask({ kind = "choice", question = "Which provider do you use?", choices = names })
end

---@param provider table
---@return table? login
---@return string? why
local function ask_for_server(provider)
  if provider.base_url then
    return { provider = provider.name }
  end
  local url, why =
    ask({ kind = "text", question = "The server's base URL, such as http://localhost:8080/v1" })
  if not (url and url:find("^https?://[^/]")) then
    return nil, why or ("a base URL begins with http:// or https://; " .. GAVE_UP)
  end
  local model, problem = ask({ kind = "text", question = "The model's name (Enter for the default)" })
  if not model then
    return nil, problem
  end
  return { provider = provider.name, base_url = url, model = model ~= "" and model or nil }
end

---@param provider table
---@return string? key empty if there is no new one to store
---@return string? why
local function ask_for_key(provider)
  if provider.is_local or (provider.name and route.has_key(provider)) then
    return ""
  end
  local question = provider.name and ("Your %s API key"):format(provider.name)
    or "Its API key (Enter for none)"
  local key, why = ask({ kind = "text", secret = true, question = question })
  local is_needed = provider.key_variables
    and not require("secrets.api").is_stored(route.secret_name(provider))
  if key == "" and is_needed then
    return nil, "no key was given, so " .. GAVE_UP
  end
  return key, why
end

---@param name string if it is empty, it is asked for
---@return table? provider with no fields for another server
---@return string? why
local function choose_provider(name)
  if name == "" then
    local answer, why = ask_for_provider()
    if not answer or answer == "" then
      return nil, why or GAVE_UP
    end
    name = answer
  end
  local provider = name == OTHER and {} or registry.provider(name)
  if not provider then
    return nil, ('unknown provider "%s"; /login lists them'):format(name)
  end
  return provider
end

---@param text string a provider's name, or nothing
---@param agent moonlet.Agent
---@return string?, string?
return function(text, agent)
  local provider, why = choose_provider(text)
  if not provider then
    return nil, why
  end
  local login, key
  login, why = ask_for_server(provider)
  if login then
    key, why = ask_for_key(provider)
  end
  if not (login and key) then
    return nil, why
  end

  -- The key and its server are stored apart, and two logins at once must not pair one's key with the other's server.
  local lock <close>, busy = moonlet.fs.lock(moonlet.paths.state .. "/login.lock")
  if not lock then
    return nil, busy
  end
  local lines = {}
  if key ~= "" then
    login.secret = provider.name and route.secret_name(provider) or OTHER_SECRET
    local place, problem = require("secrets.api").store(login.secret, key)
    if not place then
      return nil, problem
    end
    lines[1] = ("The key is in %s."):format(place)
  end
  local saved, problem = require("models.saved_login").write(login)
  if not saved then
    return nil, problem
  end
  lock:close()
  choice.forget()
  -- A prefix alone means that provider's default model.
  choice.switch(agent, provider.base_url and not moonlet.settings.base_url and provider.name .. "/" or nil)
  local model = agent:model()
  if key == "" and model.key_origin then
    lines[1] = ("The key comes from %s."):format(model.key_origin)
  end
  lines[#lines + 1] = model.error or ("Model: " .. require("models.commands").summary(model))
  return table.concat(lines, "\n")
end
