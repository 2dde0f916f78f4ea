-- What other features may do with an agent's goal.

local check = require("goals.check")

---@class goals.Handover
---@field command string
---@field is_own boolean it needs no permission

local api = { check = check.run }

---@param agent moonlet.Agent
---@return goals.Handover? goal in the form in which another process can take it on
function api.hand_over(agent)
  local goal = agent:state("goal")
  local own = goal and check.own_command(agent, goal)
  return goal and { command = own or goal.command, is_own = own ~= nil }
end

---@param agent moonlet.Agent
---@param goal goals.Handover
function api.adopt(agent, goal)
  require("goals.goal").adopt(agent, goal.command, goal.is_own)
end

return api
