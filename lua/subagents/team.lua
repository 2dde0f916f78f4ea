-- /team: one subagent plans, others do the steps, and one reviews, until the review passes.

local notice = require("std.notice")

local MAX_ROUNDS = 3
local MAX_STEPS = 8
local MAX_REPORT_BYTES = 2000
local PASSING = { PASS = true, PASSED = true, APPROVED = true, LGTM = true }

local PLAN = [[
Plan this task as a numbered list of at most %d steps. A different agent will do each, in order.
Neighbouring steps that need nothing from each other, and change different files, can be done at the same time:
begin each of those with "(independent)".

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

---@param steps string[]
---@return integer[][] groups of the numbers of steps that are done at the same time
local function groups_of(steps)
  local groups, was_independent = {}, false
  for number, step in ipairs(steps) do
    local is_independent = step:lower():find("^[^\n]*[(%[]independent[)%]]") ~= nil
    if is_independent and was_independent then
      table.insert(groups[#groups], number)
    else
      table.insert(groups, { number })
    end
    was_independent = is_independent
  end
  return groups
end

---A step whose change conflicts with another's is done again, on top of that one.
---@param group integer[]
---@param do_step fun(number: integer, isolation?: string): moonlet.Result
---@return moonlet.Result[]
local function do_together(group, do_step)
  local is_isolated = group[2] and require("subagents.run").is_isolated({ isolation = "worktree" })
  local tasks, results = {}, {}
  for index, number in ipairs(is_isolated and group or {}) do
    tasks[index] = moonlet.spawn(function()
      return do_step(number, "worktree")
    end)
  end
  for index, task in ipairs(tasks) do
    results[index] = assert(task:wait())
  end
  for index, number in ipairs(group) do
    if not results[index] or results[index].kind == "conflict" then
      results[index] = do_step(number)
    end
  end
  return results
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
  local function delegate(kind, doing, prompt, isolation)
    notice(agent, "team: %s", doing)
    return agent:call("task", { agent_type = kind, prompt = prompt, isolation = isolation })
  end
  local faults
  for round = 1, MAX_ROUNDS do
    local request = PLAN:format(MAX_STEPS, task) .. (faults and PLAN_AGAIN .. faults or "")
    local plan = delegate("plan", ("planning, round %d of %d"):format(round, MAX_ROUNDS), request)
    if plan.is_error then
      return plan
    end
    local steps = steps_of(plan.text)
    local function do_step(number, isolation)
      local so_far = reports[1] and table.concat(reports, "\n") or "Nothing."
      local prompt = STEP:format(steps[number], task, plan.text, so_far)
      return delegate("general", ("step %d of %d"):format(number, #steps), prompt, isolation)
    end
    for _, group in ipairs(groups_of(steps)) do
      local failure
      for _, result in ipairs(do_together(group, do_step)) do
        failure = failure or result.is_error and result
        reports[#reports + 1] = not result.is_error
            and "- " .. moonlet.text.clip(result.text, MAX_REPORT_BYTES)
          or nil
      end
      if failure then
        return failure
      end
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
