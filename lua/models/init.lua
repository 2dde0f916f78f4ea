-- The model: its settings, how it is found, and the commands that set it up.

local setting = moonlet.setting

---@param name "providers"|"models"
---@return fun(value: table): true?, string?
local function shape_of(name)
  return function(value)
    return require("models.shapes")[name](value)
  end
end

setting({
  name = "model",
  short = "m",
  env = { "LLM_MODEL" },
  fallback = function()
    local model, variable = require("other_agents.api").model()
    if model and not require("models.saved_login").read().model then
      return model, variable
    end
  end,
  placeholder = "[PROVIDER/]NAME",
  description = "The model",
})
setting({ name = "provider", placeholder = "NAME", description = "The model's provider; /model lists them" })
setting({
  name = "base_url",
  env = { "LLM_BASE_URL" },
  placeholder = "URL",
  description = "The URL of any model server",
})
setting({ name = "api", choices = { "chat", "responses", "messages" }, description = "The server's protocol" })
setting({
  name = "api_key",
  env = { "LLM_API_KEY" },
  secret = true,
  placeholder = "KEY",
  description = "The key for the model's server",
})
setting({
  name = "effort",
  env = { "LLM_EFFORT" },
  placeholder = "LEVEL",
  choices = { "default", "none", "off", "minimal", "low", "medium", "high", "xhigh", "max" },
  description = "How hard the model reasons",
})
setting({
  name = "context_window",
  type = "integer",
  minimum = 1,
  description = "The model's window, in tokens",
})
setting({ name = "max_output", type = "integer", minimum = 1, description = "The most tokens in one reply" })
setting({
  name = "retries",
  default = 5,
  description = "How often a request that failed in passing is sent again",
})
setting({
  name = "first_byte_timeout",
  type = "number",
  minimum = 0.001,
  placeholder = "SECONDS",
  description = "How long to wait for a reply to begin",
})
setting({
  name = "idle_timeout",
  type = "number",
  minimum = 0.001,
  placeholder = "SECONDS",
  description = "How long to wait for a reply to go on",
})
setting({
  name = "local_servers",
  default = "http://localhost:11434/v1,http://localhost:8080/v1,http://localhost:8000/v1,http://localhost:1234/v1",
  sources = { "env", "config" },
  description = "Where to look for a server when nothing is set up, with commas between; empty looks nowhere",
})
setting({
  name = "providers",
  type = "table",
  secret = true,
  check = shape_of("providers"),
  description = "Added or corrected providers",
})
setting({
  name = "models",
  type = "table",
  check = shape_of("models"),
  description = "Added or corrected models",
})

moonlet.on("choose", function(event)
  return require("models.choice").of(event.agent, event.name)
end, { order = "base" })

moonlet.on("run", function(event, proceed)
  local model = not event.agent.options.parent and event.agent:model()
  if model and model.base_url then
    require("models.choice").remember(event.agent, model)
    if model.lacks_tools or model.is_window_told or model.wanted_effort then
      require("models.remedies").warn(model)
    end
  end
  if model and moonlet.find("setting", "providers").source == "project" then
    require("models.key_command").note_scripts()
  end
  return proceed(event)
end, { order = "base" })

moonlet.on("model", function(event, proceed)
  if event.model.key_command then
    return require("models.key_command").request(event, proceed)
  end
  return proceed(event)
end, { order = "base" })

moonlet.on("model", function(event, proceed)
  if event.model.base_url then
    return require("models.mends").request(event, proceed)
  end
  return proceed(event)
end, { order = "base" })

-- A REPL with no model begins with the set-up.
moonlet.on("main", function(event, proceed)
  if not moonlet.term.interactive or event.problem or event.words[1] or moonlet.settings.prompt then
    return proceed(event)
  end
  local _ <close> = moonlet.on("open", function(opening, open)
    local agent, why = open(opening)
    if agent and agent:model().needs_login then
      print("No model is set up yet.")
      local report, problem = require("models.login")("", agent)
      print(report or problem)
    end
    return agent, why
  end)
  return proceed(event)
end)

moonlet.command({
  name = "model",
  aliases = { "models" },
  usage = "[list|[PROVIDER/]NAME]",
  group = "Model",
  description = "Pick a model, switch to one, or list them.",
  complete = function()
    return require("models.commands").model_names()
  end,
  run = function(name, agent)
    return require("models.commands").model(name, agent)
  end,
})

moonlet.command({
  name = "effort",
  usage = "[LEVEL]",
  group = "Model",
  description = "Show or set how hard the model reasons.",
  complete = function(_, agent)
    return { "default", table.unpack(agent:model().efforts or require("models.effort").LEVELS) }
  end,
  run = function(level, agent)
    return require("models.commands").effort(level, agent)
  end,
})

moonlet.command({
  name = "login",
  usage = "[PROVIDER]",
  group = "Model",
  description = "Choose a provider and store its key.",
  run = function(provider, agent)
    return require("models.login")(provider, agent)
  end,
})

moonlet.command({
  name = "doctor",
  group = "Model",
  description = "Check the settings, sandbox, key, server, window and tools.",
  run = function(_, agent)
    return require("models.doctor")(agent)
  end,
})
