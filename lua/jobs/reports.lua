-- Telling the model and the user, unasked, what has become of jobs.

local Job = require("jobs.job")
local Output = require("jobs.output")

local FAILURE_BYTES = 2000
local LAST_CALL = "moonlet exits when you end your turn, and that ends every job. If you need a job's result, wait for "
  .. "it with job_output. Then give your whole final answer again."

local reports = {}

---The job of an agent that has finished falls to the one that it worked for, or else to the one that the user has
---gone on with.
---@param agent moonlet.Agent
---@param job jobs.Job
---@return boolean
local function is_concerned(agent, job)
  ---@type moonlet.Agent?
  local owner = job.agent
  while owner and owner.id ~= agent.id and not owner:is_running() do
    owner = owner.options.parent
  end
  return (owner or moonlet.store.latest_agent or {}).id == agent.id
end

---@param job jobs.Job
---@return string
local function describe(job)
  local what = job.stopped_by == "user" and "was stopped by the user"
    or job.code and job:status()
    or "is still running"
  local text = ("Job %d (%s) %s."):format(job.id, job:name(), what)
  local last_words = job:has_failed() and job.output:read(Output.START, FAILURE_BYTES) or ""
  return last_words ~= "" and text .. " The end of its output:\n" .. last_words:sub(1, -2) or text
end

---@param agent moonlet.Agent
function reports.tell_of_ends(agent)
  for _, job in ipairs(Job.all) do
    if job.code and not job.is_end_known and is_concerned(agent, job) then
      job.is_end_known = true
      local text = describe(job)
      agent:append({ type = "user", source = "job", text = text })
      moonlet.call("show", { type = "steer", agent = agent, source = "job", text = text })
    end
  end
end

---A one-shot run has no next step, so the model gets one more if it may have overlooked a job.
---@param agent moonlet.Agent
---@param outcome moonlet.Outcome
---@param run fun(event: table): moonlet.Outcome
---@return moonlet.Outcome
function reports.last_call(agent, outcome, run)
  local lines, has_running = {}, false
  for _, job in ipairs(outcome.status == "done" and not agent.options.parent and Job.all or {}) do
    local is_overlooked = not job.code and not job.is_reminded or job:has_failed() and not job.is_end_known
    if is_overlooked and is_concerned(agent, job) then
      job.is_reminded, job.is_end_known, has_running = true, job.code ~= nil, has_running or not job.code
      table.insert(lines, describe(job))
    end
  end
  if not lines[1] then
    return outcome
  end
  table.insert(lines, has_running and LAST_CALL or "Deal with that. Then give your whole final answer again.")
  local second = run({ text = table.concat(lines, "\n"), source = "job" })
  -- The first answer was whole, and stands if there is no other.
  if second.kind == "empty" or second.is_error and agent:entries({ last = 1 })[1].source == "job" then
    warn("the model gave no answer when it was told of its jobs: ", second.error)
    return outcome
  end
  second.text = second.text == "" and second.status == "limit" and outcome.text or second.text
  return second
end

function reports.name_the_running()
  for _, job in ipairs(Job.running()) do
    warn(("job %d was still running, and is ended: %s"):format(job.id, job:name()))
  end
end

return reports
