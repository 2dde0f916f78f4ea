-- /team: one subagent plans, others do the steps, and one reviews, until the review passes.

local notice = require("std.notice")

local MAX_ROUNDS = 3
local MAX_STEPS = 8
local MAX_REPORT_BYTES = 2000
local PASSING = { PASS = true, PASSED = true, APPROVED = true, LGTM = true }

local PLAN = [[
Plan this task as a numbered list of at most %d steps. A different agent will do each, in order.

Task: %s]]
local PLAN_AGAIN = "\n\nIt has been attempted. Plan only what mends the faults that this review found:\n"
local STEP = [[
Do this step of a larger task, and only this step: %s

The whole task: %s

The plan:
%s

Done so far:
%s]]
local REVIEW = [[
Review the work that was done for this task: %s

Those who did it report:
%s

End with one line: "VERDICT: PASS" if the task is wholly and rightly done, or else "VERDICT: FAIL".]]

---@param plan string
---@return string[] steps the plan's numbered items, or all of it as one
local function steps_of(plan)
  local steps = {}
  for line in plan:gmatch("[^\n]+") do
    local number, rest = line:gsub("^[#* ]*[Ss]tep ", ""):match("^[#*]* ?[*]*(%d+)[.):][*]*%s+(.*)$")
    -- Steps past the limit stay with the last one.
    if tonumber(number) == #steps + 1 and #steps < MAX_STEPS then
      steps[#steps + 1] = rest
    elseif steps[1] then
      steps[#steps] = steps[#steps] .. "\n" .. line
    end
  end
  return steps[1] and steps or { plan }
end

---The last stated verdict counts, or else the review's first word. A review with neither has not passed.
---@param review string
---@return boolean
local function has_passed(review)
  local text = review:upper()
  local verdict = text:match("^.*VERDICT[ *_]*:%W*(%a+)") or text:match("^%W*(%a+)[ *_]*%f[\n\0.:!]")
  return PASSING[verdict] == true
end

---@param task string
---@param agent moonlet.Agent
---@param reports string[] filled with what each step did
---@return moonlet.Result
local function work(task, agent, reports)
  local function delegate(kind, doing, prompt)
    notice(agent, "team: %s", doing)
    return agent:call("task", { agent_type = kind, prompt = prompt })
  end
  local faults
  for round = 1, MAX_ROUNDS do
    local request = PLAN:format(MAX_STEPS, task) .. (faults and PLAN_AGAIN .. faults or "")
    local plan = delegate("plan", ("planning, round %d of %d"):format(round, MAX_ROUNDS), request)
    if plan.is_error then
      return plan
    end
    local steps = steps_of(plan.text)
    for index, step in ipairs(steps) do
      local so_far = reports[1] and table.concat(reports, "\n") or "Nothing."
      local prompt = STEP:format(step, task, plan.text, so_far)
      local result = delegate("general", ("step %d of %d"):format(index, #steps), prompt)
      if result.is_error then
        return result
      end
      reports[#reports + 1] = "- " .. moonlet.text.clip(result.text, MAX_REPORT_BYTES)
    end
    local review = delegate("review", "reviewing", REVIEW:format(task, table.concat(reports, "\n")))
    if review.is_error or has_passed(review.text) then
      return review
    end
    faults = review.text
  end
  local problem = "the review still fails at the limit of %d rounds:\n%s"
  return { text = problem:format(MAX_ROUNDS, faults), is_error = true, kind = "limit" }
end

---@param task string
---@param agent moonlet.Agent
---@return moonlet.Result
return function(task, agent)
  if task == "" then
    return { text = "usage: /team TASK", is_error = true, kind = "usage" }
  end
  local reports = {}
  local ending = { text = "It was interrupted." }
  -- The conversation goes on from here, so it must know what was done, however this ends.
  local _ <close> = moonlet.defer(function()
    local account = "The user gave a team of subagents this task: %s\n\nTheir reports:\n%s\n\nThe end:\n%s"
    agent:append({
      type = "user",
      source = "team",
      text = account:format(task, table.concat(reports, "\n"), ending.text),
    })
  end)
  ending = work(task, agent, reports)
  if ending.is_error then
    return { text = ending.text, is_error = true, kind = ending.kind }
  end
  return { text = ("%s\n\nReview:\n%s"):format(table.concat(reports, "\n"), ending.text) }
end
