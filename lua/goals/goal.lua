-- Working towards a goal: work, check, feed the failure back. Each step is in the log before it is taken.

local Stall = require("goals.stall")
local check = require("goals.check")
local measure = require("compaction.api").measure
local notice = require("std.notice")
local shorten = require("std.shorten")

---A run gives up after this many provider failures in a row, each after the request's own retries.
local MAX_OUTAGES = 2
local MAX_WAIT = 60
local TRIES_PER_CHECK = 3
local FEEDBACK = [[
The work is done only when this command succeeds, and it failed:
$ %s
%s

Find the cause and fix it. Do not weaken the check.]]

local IN_THE_SANDBOX = "The check runs in the sandbox. If it needs more than that allows, the options are"
  .. " --sandbox-hosts HOST and --sandbox-writable PATH."

local STALLED = [[
the goal is going nowhere: its check failed three times in the same way, and no file changed in between.
$ %s
%s]]

---The state key "goal".
---@class goals.Goal
---@field command string
---@field phase "work"|"check"
---@field attempt integer
---@field outages? integer provider failures in a row
---@field retry_at? number

local goals = {}

---@param agent moonlet.Agent
---@param goal? goals.Goal
local function save(agent, goal)
  agent:append({ type = "state", key = "goal", value = goal })
end

---@param goal goals.Goal
---@return string
local function describe(goal)
  return ("The goal is that `%s` succeeds (attempt %s, phase %s)."):format(
    goal.command,
    goal.attempt,
    goal.phase
  )
end

---@param goal goals.Goal
---@return string sentence for the model
function goals.condition(goal)
  return "The work is done when this command succeeds: " .. goal.command
end

---@param agent moonlet.Agent
function goals.announce(agent)
  notice(agent, "%s /goal resume goes on with it, and /goal clear drops it.", describe(agent:state("goal")))
end

---@param agent moonlet.Agent
---@param command string
---@param is_own boolean whether the user gave it
function goals.adopt(agent, command, is_own)
  check.allowed[agent] = is_own and command or nil
  if (agent:state("goal") or {}).command ~= moonlet.text.masked(command) then
    save(agent, { command = command, phase = "check", attempt = 0 })
  end
end

---@param agent moonlet.Agent
---@param goal goals.Goal
---@param output string
---@return string
local function feedback(agent, goal, output)
  local bytes = math.min(measure(agent).usable // 2, check.MAX_BYTES)
  return FEEDBACK:format(goal.command, shorten.to_both_ends(output, bytes))
end

---A check may fail for the sandbox's sake without a sign of that in its output.
---@param agent moonlet.Agent
---@param result moonlet.Result
---@return string|false
local function sandbox_hint(agent, result)
  return require("std.mode").is_sandboxed(agent)
    and not result.text:find("[The sandbox ", 1, true)
    and require("sandbox.api").can_confine()
    and IN_THE_SANDBOX
end

---@param agent moonlet.Agent
---@param goal goals.Goal
local function wait_for_provider(agent, goal)
  local wait = math.min((goal.retry_at or 0) - moonlet.now(), MAX_WAIT)
  if wait > 0 then
    notice(agent, "The provider failed; going on with the goal in %.0f s.", math.ceil(wait))
    moonlet.sleep(wait)
  end
end

---Runs the agent until it stops. Only a provider's failure is a reason to wait.
---@param goal goals.Goal
---@param event table
---@param proceed fun(event: table): moonlet.Outcome
---@return moonlet.Outcome
local function work(goal, event, proceed)
  local agent = event.agent
  -- Unlike `goal.outages`, this starts afresh with each run.
  local failures = 0
  while true do
    wait_for_provider(agent, goal)
    local replied_at = measure(agent).replied_at
    local outcome = proceed(event)
    if outcome.kind ~= "transient" or measure(agent).replied_at ~= replied_at then
      goal.outages, goal.retry_at = nil, nil
      failures = 0
    end
    if outcome.kind ~= "transient" then
      return outcome
    end
    goal.outages = (goal.outages or 0) + 1
    failures = failures + 1
    local wait = rawget(outcome, "retry_after") or math.min(2 ^ (goal.outages - 1), MAX_WAIT)
    goal.retry_at = moonlet.now() + wait
    save(agent, goal)
    if failures == MAX_OUTAGES or wait > MAX_WAIT then
      return outcome
    end
    event = { agent = agent }
  end
end

---@param agent moonlet.Agent
---@return string text empty unless the conversation ends with a reply
local function last_answer(agent)
  local last = agent:entries({ last = 1 })[1]
  return last and last.type == "reply" and last.text or ""
end

---One attempt: the agent works until it stops.
---@param goal goals.Goal
---@param event table
---@param proceed fun(event: table): moonlet.Outcome
---@param earlier_answer string
---@return moonlet.Outcome
local function attempt(goal, event, proceed, earlier_answer)
  local agent = event.agent
  goal.phase = "work"
  if event.text then
    goal.attempt = goal.attempt + 1
  end
  save(agent, goal)
  local outcome = work(goal, event, proceed)
  if outcome.kind == "empty" then
    -- The model may have done the work without a word.
    outcome = { text = "", status = "done" }
  elseif outcome.is_error then
    local advice = agent.path and ", and --continue goes on with it" or ""
    outcome.error = outcome.error .. "; the goal is not reached" .. advice
    return outcome
  elseif not event.text and outcome.text == "" then
    outcome.text = earlier_answer
  end
  goal.phase = "check"
  save(agent, goal)
  return outcome
end

---A goal that is set in mid-session is not in the prompt.
---@param agent moonlet.Agent
---@param goal goals.Goal
local function tell_condition(agent, goal)
  local prompt, text = agent:prompt(), goals.condition(goal)
  if goal.attempt == 0 and prompt and not prompt.system:find(text, 1, true) then
    agent:append({ type = "user", source = "goal", text = text })
  end
end

---@param event table the `run` event
---@param proceed fun(event: table): moonlet.Outcome
---@return moonlet.Outcome
function goals.pursue(event, proceed)
  local agent = event.agent
  local goal, stall = agent:state("goal"), Stall.new(agent)
  -- A resumed goal may be reached with no further reply.
  local outcome = { text = goal.attempt > 0 and last_answer(agent) or "", status = "done" }
  local tries <close> = require("std.profile").is_small(agent)
      and require("small_models.api").new_tries(event, goal)
    or nil
  ---A prompt that waits for the first check.
  local waiting
  if tries then
    local run = proceed
    function proceed(next_event)
      return tries:work(next_event, run)
    end
    waiting, event, goal.phase = event.text and event, { agent = agent }, "check"
  elseif event.text then
    tell_condition(agent, goal)
  end
  while true do
    if event.text or goal.phase == "work" then
      outcome = attempt(goal, event, proceed, outcome.text)
      -- A small model often changes nothing, and another try is cheaper than learning so from the check.
      for _ = 2, tries and tries.start and TRIES_PER_CHECK or 0 do
        if outcome.is_error or stall:has_changes() then
          break
        end
        outcome = attempt(goal, event, proceed, outcome.text)
      end
      if outcome.is_error then
        return outcome
      end
    end
    local had_changes = stall:has_changes()
    local result = check.run(agent, goal)
    if not result.details then
      local advice = "to allow it, give the command with --until or /goal; /goal clear drops it"
      outcome.status = check.allowed[agent] and "failed" or "refused"
      outcome.error = ("the goal's check `%s` did not run (%s); %s"):format(goal.command, result.text, advice)
      return outcome
    elseif tries then
      tries:note_check(result)
    end
    if result.is_error then
      local hint = not tries and sandbox_hint(agent, result)
      local output = hint and ("%s\n[%s]"):format(result.text, hint) or result.text
      notice(agent, "The check failed.%s", hint and goal.attempt <= 1 and " " .. hint or "")
      if stall:note_failure(result.text, had_changes) then
        outcome.status, outcome.error = "limit", STALLED:format(goal.command, output)
        return outcome
      end
      event = { agent = agent, source = "goal", text = feedback(agent, goal, output) }
    elseif waiting then
      event = waiting
    else
      save(agent, nil)
      notice(agent, "The goal is reached.")
      return outcome
    end
    waiting = nil
  end
end

---@param text string
---@param agent moonlet.Agent
---@return any
function goals.command(text, agent)
  local goal = agent:state("goal")
  if text == "" then
    return goal and { text = describe(goal), details = goal } or "There is no goal; /goal COMMAND sets one."
  elseif text == "clear" then
    save(agent, nil)
    return goal and "The goal is dropped." or "There is no goal."
  elseif text ~= "resume" then
    goals.adopt(agent, text, true)
  elseif not goal then
    return {
      text = "there is no goal to resume; from the shell, pass --continue",
      is_error = true,
      kind = "usage",
    }
  end
  return agent:run()
end

return goals
