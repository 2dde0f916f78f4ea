-- Running a goal's check.

local notice = require("std.notice")
local own_command = require("checks.api").run_users_command

local CHECK_SECONDS = 3600

local check = { MAX_BYTES = 8000 }

---The command that the user gave or allowed in this process. What a log says is only a claim.
---@type table<moonlet.Agent, string>
check.allowed = moonlet.store.allowed_goals or setmetatable({}, { __mode = "k" })
moonlet.store.allowed_goals = check.allowed

---@param agent moonlet.Agent
---@param goal goals.Goal
---@return string? command if it needs no permission
function check.own_command(agent, goal)
  local own = check.allowed[agent]
  -- The log's copy has secrets masked.
  return own and moonlet.text.masked(own) == goal.command and own or nil
end

---The user's own command needs no permission. Any other passes the gate, until it has been allowed once.
---@param event { agent: moonlet.Agent, goal: goals.Goal }
---@return moonlet.Result
local function run(event)
  local agent, goal = event.agent, event.goal
  local own = check.own_command(agent, goal)
  if not own then
    local result = agent:call("bash", { command = goal.command, timeout = CHECK_SECONDS })
    check.allowed[agent] = result.details and goal.command
    return result
  end
  notice(agent, "Checking: %s", goal.command)
  return own_command(
    own,
    { agent = agent, id = "goal", timeout = CHECK_SECONDS, output_limit = check.MAX_BYTES }
  )
end

---@param agent moonlet.Agent
---@param goal goals.Goal
---@return moonlet.Result result with `details` if it ran
function check.run(agent, goal)
  local result = moonlet.call("goals.check", { agent = agent, goal = goal }, run)
  require("receipt.api").note_check(agent, goal.command, result, true)
  return result
end

return check
