-- The small profile: for a model of a few billion parameters, moonlet does the legwork. See docs/small-models.md.

local profile = require("std.profile")

local MAX_PARAMETERS = 15e9
---A local server's own is about 0.8, at which a small model invents more.
local TEMPERATURE = 0.3
---In tokens. A model that reasons first gets more, once it is seen to.
local OUTPUT_CAP, REASONING_OUTPUT_CAP = 1024, 8192

---@type table<string, true?>
local reasoners = {}

---Once for each session, before its prompt is written.
---@param agent moonlet.Agent
local function choose_unasked(agent)
  if agent:prompt() or agent.options.parent or moonlet.find("setting", "profile").source then
    return
  end
  local model = agent:model()
  if model.parameters and model.parameters <= MAX_PARAMETERS then
    agent:append({ type = "state", key = "profile", value = "small" })
    local notice = "%s has %.1f billion parameters, so the profile is small; --profile full overrules that."
    require("std.notice")(agent, notice, model.name, model.parameters / 1e9)
  end
end

-- Outside the layers that ask which profile it is.
moonlet.on("run", function(event, proceed)
  choose_unasked(event.agent)
  return proceed(event)
end, { order = "profile" })

moonlet.on("run", function(event, proceed)
  local agent, outcome = event.agent, proceed(event)
  local command = profile.is_small(agent) and require("receipt.api").test_that_is_due(agent, outcome)
  if command then
    require("small_models.request").run_tests(agent, command)
  end
  return outcome
end, { order = "test_reminder" })

-- With a goal, its layer does this work.
moonlet.on("run", function(event, proceed)
  if not profile.is_small(event.agent) or event.agent:state("goal") or event.source or not event.text then
    return proceed(event)
  end
  return require("small_models.request").run(event, proceed)
end, { order = "small_models" })

moonlet.on("declare", function(event, proceed)
  local declared = proceed(event)
  return profile.is_small(event.agent) and require("small_models.tools").narrow(event.agent, declared)
    or declared
end)

moonlet.on("deferred.index", function(index, proceed)
  if profile.is_small(index.agent) then
    index.names = require("small_models.tools").users_own(index.names)
  end
  return proceed(index)
end)

moonlet.on("model", function(event, proceed)
  local model = event.model
  if not profile.is_small(event.agent) or event.extra then
    return proceed(event)
  end
  event.temperature = moonlet.settings.temperature or TEMPERATURE
  model.is_reasoner, model.is_cap_ours = reasoners[model.name], not model.max_output
  model.max_output = model.max_output or model.is_reasoner and REASONING_OUTPUT_CAP or OUTPUT_CAP
  local reply = proceed(event)
  if (reply.reasoning or "") ~= "" and not reply.has_stray_reasoning then
    reasoners[model.name] = true
  end
  return reply
end, { order = "small_models" })
