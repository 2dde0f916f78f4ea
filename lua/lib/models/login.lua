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
---@return string? key_or_why
local function ask_for_details(provider)
  local login, key, why = { provider = provider.name }, "", nil
  if not provider.base_url then
    local url
    url, why = ask({ kind = "text", question = "The server's base URL, such as http://localhost:8080/v1" })
    if not (url and url:find("^https?://[^/]")) then
      return nil, why or ("a base URL begins with http:// or https://; " .. GAVE_UP)
    end
    login.base_url = url
    login.model, why = ask({ kind = "text", question = "The model's name (Enter for the default)" })
    login.model = login.model ~= "" and login.model or nil
  end
  if not (why or provider.is_local or provider.name and route.has_key(provider)) then
    local question = provider.name and ("Your %s API key"):format(provider.name)
      or "Its API key (Enter for none)"
    local answer
    answer, why = ask({ kind = "text", secret = true, question = question })
    key = answer or ""
    local is_needed = provider.key_variables and not require("secret_store").has(route.secret_name(provider))
    why = why or (key == "" and is_needed and "no key was given, so " .. GAVE_UP or nil)
  end
  return not why and login or nil, why or key
end

---@param text string a provider's name, or nothing
---@param agent moonlet.Agent
---@return string?, string?
return function(text, agent)
  ---@type string?, string?
  local name, why = text, nil
  if text == "" then
    name, why = ask_for_provider()
  end
  local provider = name == OTHER and {} or registry.provider(name)
  if not provider then
    return nil, why or (name == "" and GAVE_UP or ('unknown provider "%s"; /login lists them'):format(name))
  end
  local login, key = ask_for_details(provider)
  if not (login and key) then
    return nil, key
  end

  local lines = {}
  if key ~= "" then
    login.secret = provider.name and route.secret_name(provider) or OTHER_SECRET
    local place, problem = require("secret_store").set(login.secret, key)
    if not place then
      return nil, problem
    end
    lines[1] = ("The key is in %s."):format(place)
  end
  local saved, problem = route.save_login(login)
  if not saved then
    return nil, problem
  end
  choice.forget()
  moonlet.store.model = provider.base_url and not moonlet.settings.base_url and provider.name .. "/" or nil
  local model = agent:model()
  lines[#lines + 1] = model.error or ("Model: " .. require("models.commands").summary(model))
  return table.concat(lines, "\n")
end
