-- The bodies of /model, /effort and /cost.

local choice = require("models.choice")
local effort = require("models.effort")
local families = require("models.families")
local registry = require("models.registry")
local route = require("models.route")

local MAX_LISTED = 40

local commands = {}

---@param problem string
---@return moonlet.Result
local function misuse(problem)
  return { text = problem, is_error = true, kind = "usage" }
end

---@param model table
---@return string
local function facts(model)
  local parts = {}
  if model.window then
    table.insert(parts, ("%d tokens%s"):format(model.window, model.is_window_assumed and " (assumed)" or ""))
  end
  if model.price then
    table.insert(parts, ("$%g in, $%g out per million"):format(model.price.input, model.price.output))
  end
  if model.effort then
    table.insert(parts, "effort " .. model.effort)
  end
  return table.concat(parts, ", ")
end

---@param model moonlet.Model
---@return string
function commands.summary(model)
  return ("%s (%s, %s)"):format(choice.full_name(model), model.api or "a script's", facts(model))
end

---@return string[]
function commands.model_names()
  local names = {}
  for _, provider in ipairs(registry.providers()) do
    for _, name in ipairs(registry.models_of(provider)) do
      names[#names + 1] = provider.name .. "/" .. name
    end
  end
  return names
end

---@param provider table
---@return boolean
local function has_key(provider)
  return route.has_key(provider) or require("secrets.api").is_stored(route.secret_name(provider))
end

---@param current moonlet.Model
---@return { id: string }[]
local function on_its_server(current)
  local may_ask = current.base_url and (current.is_local or current.is_redirected)
  return may_ask and require("models.servers").list(current --[[@as models.Server]]) or {}
end

---The models that can be used now: the server's own, then those of each provider that has a key.
---@param current moonlet.Model
---@return string[]
local function usable_names(current)
  local names, seen = {}, {}
  local function add(name)
    if not seen[name] then
      seen[name] = true
      table.insert(names, name)
    end
  end
  for _, entry in ipairs(on_its_server(current)) do
    add(choice.full_name(registry.merge(current, { name = entry.id })))
  end
  -- With a base URL, every name goes to that server.
  if current.is_chosen_url then
    return names
  end
  for _, provider in ipairs(registry.providers()) do
    if has_key(provider) then
      for _, name in ipairs(registry.models_of(provider)) do
        add(provider.name .. "/" .. name)
      end
    end
  end
  return names
end

---@param current moonlet.Model
---@return string
local function headline(current)
  return "Model: " .. (current.error and current.error:match("[^.\n]*") or commands.summary(current))
end

---@param provider table
---@return string
local function readiness(provider)
  if provider.key_variables and not has_key(provider) then
    return "needs " .. provider.key_variables[1]
  end
  return provider.is_local and provider.base_url or "ready"
end

---@param current moonlet.Model
---@return string
local function list_models(current)
  local lines = { headline(current) }
  local listed = on_its_server(current)
  if listed[1] then
    table.insert(lines, "\nOn this server:")
  end
  for index = 1, math.min(#listed, MAX_LISTED) do
    table.insert(lines, "  " .. listed[index].id)
  end
  if #listed > MAX_LISTED then
    table.insert(lines, ("  and %d more"):format(#listed - MAX_LISTED))
  end
  for _, provider in ipairs(registry.providers()) do
    table.insert(lines, ("\n%s (%s)"):format(provider.name, readiness(provider)))
    for _, name in ipairs(registry.models_of(provider)) do
      local entry = registry.merge(registry.known(name), registry.configured(name, provider.name))
      lines[#lines + 1] = ("  %-40s %s"):format(provider.name .. "/" .. name, facts(entry))
    end
  end
  return table.concat(lines, "\n") .. "\n\nSwitch with /model [PROVIDER/]NAME."
end

---@param name string
---@param agent moonlet.Agent
---@return string|moonlet.Result
function commands.model(name, agent)
  local can_pick = name == "" and moonlet.term.interactive and moonlet.term.stdout
  local choices = can_pick and usable_names(agent:model()) or {}
  if choices[1] then
    local question = "Which model? (/model list shows all, with prices)"
    local answer =
      moonlet.call("ask", { kind = "choice", agent = agent, question = question, choices = choices })
    if answer.is_error then
      return headline(agent:model())
    end
    name = answer.text
  elseif name == "" or name == "list" then
    return list_models(agent:model())
  end
  -- To a subagent an alias may mean its parent's model, but the user means Claude.
  local model = families.ALIASES[name] and require("models.describe")(name) or agent:model(name)
  if model.error then
    return misuse(model.error)
  end
  choice.switch(agent, choice.full_name(model))
  choice.remember(agent, model)
  return "Model: " .. commands.summary(model)
end

---@param word string
---@param agent moonlet.Agent
---@return string|moonlet.Result
function commands.effort(word, agent)
  if word ~= "" and word ~= "default" and not effort.parse(word) then
    return misuse(
      ('unknown effort "%s"; use default or one of %s'):format(word, table.concat(effort.LEVELS, ", "))
    )
  elseif word ~= "" then
    moonlet.store.effort = word
  end
  local model = agent:model()
  if model.error then
    return misuse(model.error)
  elseif model.efforts and not model.efforts[1] then
    return model.name .. " takes no effort level, so none is sent."
  end
  local levels = model.efforts and ("%s takes %s"):format(model.name, table.concat(model.efforts, ", "))
  return ("Effort: %s (%s)"):format(model.effort or "the model's default", levels or "sent as it is given")
end

---@param agent moonlet.Agent
---@return moonlet.Result
function commands.cost(agent)
  local usage = agent:usage()
  local input, cached = usage.input_tokens, usage.cached_tokens
  local cost = 'unknown; give the model a "price" under "models" in config.json'
  if usage.cost_usd or input + usage.output_tokens == 0 then
    cost = ("$%.4f"):format(usage.cost_usd or 0)
  end
  local hit_rate = 100 * cached / math.max(input, 1)
  local lines = {
    ("Input:  %d tokens, %d from the cache (%.0f%% hit rate)"):format(input, cached, hit_rate),
    ("Output: %d tokens"):format(usage.output_tokens),
    "Cost:   " .. cost,
  }
  return { text = table.concat(lines, "\n"), details = usage }
end

return commands
