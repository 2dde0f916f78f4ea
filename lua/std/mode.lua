-- An agent's mode: how much may run without asking.

---Tightest first.
local NAMES = { "plan", "dont-ask", "default", "accept-edits", "auto", "yolo" }
---As Claude Code's files spell them.
local ALIASES = { dontAsk = "dont-ask", acceptEdits = "accept-edits", bypassPermissions = "yolo" }

local RANKS = {}
for rank, name in ipairs(NAMES) do
  RANKS[name] = rank
end

local mode = { NAMES = NAMES }

---@param name any
---@return string? name nil if there is no such mode
function mode.named(name)
  return ALIASES[name] or RANKS[name] and name or nil
end

---A subagent may be tighter than its parent, never looser. A name that means nothing counts as the tightest.
---@param agent? moonlet.Agent
---@return string
function mode.of(agent)
  local options = agent and agent.options or {}
  local inherited = options.parent and mode.of(options.parent)
  local shared = moonlet.settings.mode or (moonlet.settings.permissions or {}).defaultMode or "default"
  local own = mode.named(options.mode or inherited or shared) or NAMES[1]
  return inherited and RANKS[inherited] < RANKS[own] and inherited or own
end

---Whether its commands are meant to run in the sandbox. A subagent's are if its parent's are.
---@param agent moonlet.Agent
---@return boolean
function mode.is_sandboxed(agent)
  local parent = agent.options.parent
  return moonlet.settings.sandbox or mode.of(agent) == "auto" or parent ~= nil and mode.is_sandboxed(parent)
end

---The agent that the user talks to: this one, or the one that it works for.
---@param agent moonlet.Agent
---@return moonlet.Agent
function mode.root(agent)
  return agent.options.parent and mode.root(agent.options.parent) or agent
end

---Agents that were made with no mode of their own share the process's, so that it outlasts a new session.
---@param agent moonlet.Agent
---@param name string
---@return true?, string?
function mode.set(agent, name)
  local known = mode.named(name)
  if not known then
    return nil, ('unknown mode "%s"; the modes are %s'):format(name, table.concat(NAMES, ", "))
  elseif agent.options.mode or agent.options.parent then
    agent.options.mode = known
  else
    moonlet.settings.mode = known
  end
  return true
end

return mode
