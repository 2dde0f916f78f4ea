-- The bodies of /model, /effort and /cost.

local choice = require("models.choice")
local effort = require("models.effort")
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
  local parts =
    { model.window and ("%d tokens%s"):format(model.window, model.is_window_assumed and " (assumed)" or "") }
  parts[#parts + 1] = model.price
    and ("$%g in, $%g out per million"):format(model.price.input, model.price.output)
  parts[#parts + 1] = model.effort and "effort " .. model.effort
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

---@param current moonlet.Model
---@return string
local function list_models(current)
  local lines =
    { "Model: " .. (current.error and current.error:match("[^.\n]*") or commands.summary(current)) }
  if current.base_url and (current.is_local or current.is_redirected) then
    local listed = require("models.servers").list(current --[[@as models.Server]])
    lines[#lines + 1] = listed[1] and "\nOn this server:"
    for index, entry in ipairs(listed) do
      lines[#lines + 1] = index <= MAX_LISTED and "  " .. entry.id or nil
    end
    lines[#lines + 1] = listed[MAX_LISTED + 1] and ("  and %d more"):format(#listed - MAX_LISTED)
  end
  for _, provider in ipairs(registry.providers()) do
    local has_key = route.has_key(provider) or require("secret_store").has(route.secret_name(provider))
    local need = provider.key_variables and not has_key and "needs " .. provider.key_variables[1]
    lines[#lines + 1] = ("\n%s (%s)"):format(
      provider.name,
      need or provider.is_local and provider.base_url or "ready"
    )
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
  if name == "" or name == "list" then
    return list_models(agent:model())
  end
  local model = agent:model(name)
  if model.error then
    return misuse(model.error)
  end
  moonlet.store.model = choice.full_name(model)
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
  local cost = usage.cost_usd or (input + usage.output_tokens == 0 and 0)
  local lines = {
    ("Input:  %d tokens, %d from the cache (%.0f%% hit rate)"):format(
      input,
      cached,
      100 * cached / math.max(input, 1)
    ),
    ("Output: %d tokens"):format(usage.output_tokens),
    "Cost:   "
      .. (
        cost and ("$%.4f"):format(cost) or 'unknown; give the model a "price" under "models" in config.json'
      ),
  }
  return { text = table.concat(lines, "\n"), details = usage }
end

return commands
