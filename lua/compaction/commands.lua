-- /compact and /handoff.

local compact = require("compaction.compact")
local measure = require("compaction.measure")

local commands = {}

---@param agent moonlet.Agent
---@param reason "manual"|"handoff"
---@param focus string
---@return moonlet.Result
local function summarise(agent, reason, focus)
  if not agent:entries({ last = 1, brief = true })[1] then
    local problem = "there is nothing to summarise yet; from the shell, pass --continue or --resume ID"
    return { text = problem, is_error = true, kind = "usage" }
  end
  return compact.run({
    agent = agent,
    model = agent:model(),
    reason = reason,
    focus = focus ~= "" and focus or nil,
  })
end

---@param focus string
---@param agent moonlet.Agent
---@return moonlet.Result
function commands.compact(focus, agent)
  local before = measure(agent).tokens
  local result = summarise(agent, "manual", focus)
  if result.is_error then
    return result
  end
  local after = measure(agent).tokens
  local text = ("Summarised: the context went from about %d tokens to %d."):format(before, after)
  return { text = text, details = { before = before, after = after } }
end

---@param focus string
---@param agent moonlet.Agent
---@return moonlet.Result
function commands.handoff(focus, agent)
  local result = summarise(agent, "handoff", focus)
  local successor = rawget(result, "agent")
  if successor then
    result.text = ("%s\n\nThis is session %s, which starts from that summary."):format(
      result.text,
      successor.id
    )
    result.details = { id = successor.id }
  end
  return result
end

return commands
