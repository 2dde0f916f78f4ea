-- Keeps the context inside the model's window: by smaller outputs, then masking, then a summary.

require("compaction.settings")

---A result may take this share of the usable window, in bytes for each token.
local OUTPUT_BYTES_PER_TOKEN = 0.5
local MIN_OUTPUT_BYTES = 1024

local settings = moonlet.settings

---As each agent's last request found it.
---@type table<moonlet.Agent, compaction.Measure>
local latest = setmetatable({}, { __mode = "k" })

moonlet.on("choose", function(event, proceed)
  local model, why = proceed(event)
  if model and event.agent and event.agent:state("window") then
    require("compaction.overflow").recall(event.agent, model)
  end
  return model, why
end, { order = "learned_window" })

moonlet.on("model", function(event, proceed)
  if event.extra or event.system or settings.compaction == "disabled" then
    return proceed(event)
  end
  local agent = event.agent
  local measure = require("compaction.measure")
  latest[agent] = measure(agent, event.model)
  if latest[agent].percent >= math.min(settings.mask_at, settings.mask_warm_at, settings.compact_at) then
    require("compaction.steps").climb(agent, event.model, latest[agent])
    latest[agent] = measure(agent, event.model)
  end
  local reply = proceed(event)
  if reply.kind == "overflow" then
    reply = require("compaction.overflow").recover(event, proceed, reply)
    latest[agent] = measure(agent, event.model)
  end
  return reply
end, { order = "compaction" })

moonlet.on("tool", function(call, proceed)
  local size = latest[call.agent]
  -- A script's call is for the script, and does not enter the context.
  if size and not call.nested and settings.compaction == "enabled" then
    local limit = math.min(call.output_limit, math.floor(size.usable * OUTPUT_BYTES_PER_TOKEN))
    if size.percent >= settings.shrink_at then
      limit = limit // 2
    end
    call.output_limit = math.min(call.output_limit, math.max(limit, MIN_OUTPUT_BYTES))
  end
  return proceed(call)
end, { order = "output_limit" })

---@param module string has a function of the command's name
---@param command table
local function define(module, command)
  command.group = "Context"
  command.run = function(text, agent)
    return require(module)[command.name](text, agent)
  end
  moonlet.command(command)
end

define("compaction.commands", {
  name = "compact",
  usage = "[FOCUS]",
  description = "Replace the conversation with a summary.",
})
define("compaction.chart", {
  name = "context",
  usage = "[all]",
  description = "Show what fills the model's window.",
})
define("compaction.choosing", {
  name = "drop",
  usage = "N",
  description = "Take an item of /context out of later requests.",
})
define("compaction.choosing", {
  name = "pin",
  usage = "[N|PATH]",
  description = "Keep an item or a file whole through compaction.",
})
define("compaction.choosing", { name = "unpin", usage = "N|PATH|all", description = "Take a pin off." })
define("compaction.commands", {
  name = "handoff",
  usage = "[FOCUS]",
  description = "Start a new session from a summary of this one.",
})
