-- Modes: which calls pass without asking.

local mode = require("std.mode")

local settings = moonlet.settings

moonlet.setting({
  name = "mode",
  choices = mode.NAMES,
  shortcuts = {
    plan = "plan",
    dont_ask = "dont-ask",
    accept_edits = "accept-edits",
    auto = "auto",
    yolo = "yolo",
    y = "yolo",
  },
  description = "What may run without asking",
})
moonlet.setting({
  name = "review_calls",
  type = "boolean",
  description = "Let a model approve calls that would ask",
})
moonlet.setting({
  name = "review_model",
  sources = { "env", "config" },
  description = "The model that reviews calls",
})

moonlet.on("permit", function(call)
  if mode.of(call.agent) == "yolo" then
    return { decision = "allow", by = "mode", reason = "yolo mode" }
  end
  local verdict = require("permissions.judge").by_mode(call)
  local is_reviewed = verdict.decision == "ask" and settings.review_calls
  return is_reviewed and require("permissions.review")(call, verdict) or verdict
end, { order = "base" })

---@type table<moonlet.Agent, string>
local last_modes = setmetatable({}, { __mode = "k" })

---A mode that only changes what is asked goes unmentioned, until it changes.
---@param agent moonlet.Agent
local function tell_mode(agent)
  local name, told = mode.of(agent), agent:state("mode")
  local has_changed = (last_modes[agent] or name) ~= name
  last_modes[agent] = name
  -- A small model would only be led astray by the sandbox's rules.
  local has_rules = name == "dont-ask" or mode.is_sandboxed(agent)
  if told or has_changed or name == "plan" or has_rules and not require("std.profile").is_small(agent) then
    local text, is_binding = require("permissions.mode_message")(agent)
    if text ~= told then
      agent:append({ type = "state", key = "mode", value = is_binding and text or nil })
      agent:append({ type = "user", source = "mode", text = text })
    end
  end
end

moonlet.on("run", function(event, proceed)
  local agent = event.agent
  tell_mode(agent)
  local outcome = proceed(event)
  local has_plan = outcome.status == "done" and mode.of(agent) == "plan" and not agent.options.parent
  local approval = has_plan and require("permissions.plan").submit(agent)
  if not approval then
    return outcome
  end
  tell_mode(agent)
  return proceed({ text = approval.text, source = approval.source })
end, { order = "inner" })

moonlet.on("context.carry", function(event, proceed)
  event.sections[#event.sections + 1] = event.agent:state("mode")
  return proceed(event)
end)

moonlet.command({
  name = "mode",
  description = "Show or set what may run without asking",
  usage = "[NAME]",
  group = "Safety",
  complete = function()
    return mode.NAMES
  end,
  run = function(text, agent)
    if text == "" then
      return ("Mode: %s\nThe modes are %s."):format(mode.of(agent), table.concat(mode.NAMES, ", "))
    end
    local is_set, why = mode.set(agent, text)
    return is_set and "Mode: " .. mode.of(agent) or { text = why, is_error = true, kind = "usage" }
  end,
})

moonlet.command({
  name = "plan",
  description = "Plan first, and change nothing until approved",
  usage = "[TASK|approve|off]",
  group = "Safety",
  complete = function()
    return { "approve", "off" }
  end,
  run = function(text, agent)
    return require("permissions.plan").command(text, agent)
  end,
})
