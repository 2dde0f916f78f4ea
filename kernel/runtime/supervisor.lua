-- Runs an agent's `input` or `run` operation as a task, under its budgets, and always gives an outcome.

local display = require("runtime.display")
local native = require("native")
local operations = require("runtime.operations")
local results = require("runtime.results")
local scopes = require("runtime.scopes")
local settings = require("runtime.settings")
local tasks = require("runtime.tasks")

---@class runtime.Stop
---@field status? string
---@field reason? string

---@class runtime.Activity
---@field task runtime.Task
---@field stop? runtime.Stop why it was cancelled

local supervisor = {}

---@type table<runtime.Scope, number>
local deadlines = {}

---Tells the runaway guard of the next deadline, so that a script that never waits can't outlast it.
---@param scope runtime.Scope
---@param deadline? number
local function set_deadline(scope, deadline)
  deadlines[scope] = deadline
  if deadline then
    tasks.guard()
  end
  local earliest
  for _, time in pairs(deadlines) do
    earliest = math.min(earliest or time, time)
  end
  native.set_alarm(earliest)
end

---Stops the agent's run, and after it the input that started the run.
---@param agent runtime.Agent
---@param stop runtime.Stop
---@return boolean was_busy
function supervisor.cancel(agent, stop)
  local activity = agent.activities.run or agent.activities.input
  if activity then
    activity.stop = activity.stop or stop
    activity.task:cancel()
  end
  return activity ~= nil
end

---@param activity runtime.Activity
---@param scope runtime.Scope
---@return moonlet.Outcome
local function conclude(activity, scope)
  local outcome, problem = activity.task:wait()
  if activity.stop then
    outcome =
      { status = activity.stop.status or "interrupted", error = activity.stop.reason or "interrupted" }
  end
  outcome = results.outcome(outcome, problem)
  if outcome.status == "done" and scope.unanswered then
    outcome.status = "refused"
    outcome.error = scope.unanswered
    outcome.is_error = true
  end
  outcome.turns, outcome.usage, outcome.denied = scope.turns, scope.usage, scope.denied
  outcome.text = native.masked(outcome.text)
  outcome.error = outcome.error and native.masked(outcome.error)
  return outcome
end

---@param operation "input"|"run"
---@param event { agent: runtime.Agent, text?: string }
---@return moonlet.Outcome
function supervisor.supervise(operation, event)
  local agent = event.agent
  local scope = scopes.new(agent.options.max_turns)
  local timeout
  -- The settings bound the outermost scope, and through it all the others.
  if not scope.outer then
    local limits = settings.values
    timeout = limits.timeout
    scope.max_turns = math.min(scope.max_turns or limits.max_turns, limits.max_turns)
  end
  ---@type runtime.Activity
  local activity = {
    task = tasks.spawn(function()
      if operation == "run" then
        display.show({ type = "run", text = event.text })
      end
      return operations.call(operation, event)
    end, { watched = true, context = { agent = agent, scope = scope } }),
  }

  do
    -- A command may hand its agent another input; the outermost is the one to cancel.
    local outer = agent.activities[operation]
    agent.activities[operation] = outer or activity
    set_deadline(scope, timeout and native.clock() + timeout)
    local _ <close> = tasks.defer(function()
      agent.activities[operation] = outer
      scope.closed = true
      set_deadline(scope, nil)
    end)
    activity.task:wait(timeout)
    if not activity.task.outcome then
      local reason = ("stopped at the time limit of %g s; --timeout raises it"):format(timeout)
      supervisor.cancel(agent, { status = "limit", reason = reason })
      activity.task:wait()
    end
  end

  local outcome = conclude(activity, scope)
  outcome.session_id = agent.id
  if operation == "run" then
    display.show({ type = "done", agent = agent, outcome = outcome })
    if activity.stop then
      supervisor.cancel(agent, activity.stop)
    end
  end
  return outcome
end

return supervisor
