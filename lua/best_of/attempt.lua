-- One attempt: its work in a copy, and how it stands.

local glyphs = require("front.glyphs")
local lists = require("std.lists")
local worktrees = require("worktrees.api")

local json = moonlet.json

local MAX_ERROR_BYTES = 200

---@alias best_of.Status "waiting"|"copying"|"working"|"failed"|"stopped"|"eligible"|"confirming"|"rejected"|"won"

---@class best_of.Attempt
---@field number integer
---@field name string of its folder, and for /worktrees
---@field agent moonlet.Agent stands for it in this process
---@field model? string unless it is the session's
---@field model_name string
---@field temperature? number
---@field status best_of.Status
---@field error? string why it can't win
---@field started? number
---@field task? moonlet.Task
---@field copy? worktrees.Copy
---@field worker? worktrees.Worker
---@field report? worktrees.Report
---@field change? worktrees.Change
---@field last_try? worktrees.Change a small model's, which its profile takes back when the check fails
---@field tampered string[] the files of the check that it had to change in order to pass
---@field on_change fun(attempt: best_of.Attempt)
local Attempt = {}
Attempt.__index = Attempt

---@param parent moonlet.Agent
---@param fields { number: integer, model?: string, temperature?: number, on_change: function }
---@return best_of.Attempt
function Attempt.new(parent, fields)
  local self = setmetatable(fields --[[@as best_of.Attempt]], Attempt)
  self.name, self.status, self.tampered = "attempt-" .. self.number, "waiting", {}
  self.agent = assert(moonlet.agent({ parent = parent, name = "attempt " .. self.number }))
  self.model_name = parent:model(self.model).name
  return self
end

---@param status best_of.Status
---@param problem? string
function Attempt:become(status, problem)
  self.status, self.error = status, problem
  self:on_change()
end

---@param copies worktrees.Copies
---@param job worktrees.Job
---@param objection fun(): string?
function Attempt:try(copies, job, objection)
  self:become("copying")
  self.copy = copies:add(self.name)
  self.worker = worktrees.start_worker({
    copy = self.copy,
    agent = self.agent,
    objection = objection,
    on_failed_check = require("std.profile").is_small(self.agent.options.parent) and function()
      local change = self.copy:change()
      self.last_try = change.files[1] and change or self.last_try
    end or nil,
    on_change = function()
      self:on_change()
    end,
  })
  self.started = moonlet.now()
  self:become("working")
  job.options.model, job.temperature = self.model or job.options.model, self.temperature
  self.report = self.worker:work(job)
  self.change = self.copy:change()
  local outcome = self.report.outcome
  local has_finished = outcome.status == "done" or outcome.status == "refused" and self.change.files[1]
  if not (job.goal and self.report.has_reached_goal or not job.goal and has_finished) then
    return self:become("failed", outcome.error or "the check did not pass")
  end
  local objection_to_change = self.copy:objection()
  if objection_to_change then
    return self:become("rejected", objection_to_change)
  elseif job.goal then
    self.tampered = require("best_of.tampering")(self, job.goal.command)
  end
  self:become("eligible")
end

---@param copies worktrees.Copies
---@param job worktrees.Job
---@param objection fun(): string?
function Attempt:run(copies, job, objection)
  local _ <close> = moonlet.defer(function()
    return self.worker and self.worker:stop()
  end)
  local has_run, why = pcall(self.try, self, copies, job, objection)
  if not has_run then
    self:become("failed", tostring(why))
  end
end

---For one that has not won, and whose process has ended. Raises on failure.
function Attempt:leave_to_be_looked_at()
  self.change = self.change or self.copy:change()
  if self.last_try and not self.change.files[1] then
    self.last_try:put_into(self.copy.root)
    self.change = self.last_try
  end
end

function Attempt:stop()
  if self.task then
    self.task:cancel()
  end
  if lists.set("waiting copying working confirming")[self.status] then
    self:become("stopped")
  end
end

---@return integer
function Attempt:turns()
  return self.worker and self.worker.turns or 0
end

---@return string
function Attempt:title()
  local warmth = self.temperature and (" at %g"):format(self.temperature) or ""
  return ("%d: %s%s"):format(self.number, self.model_name, warmth)
end

---@return string line its state, turns, cost and check
function Attempt:progress()
  local usage, turns, check = self.agent:usage(), self:turns(), (self.worker or {}).check
  local parts = { self.status == "eligible" and "finished" or self.status }
  if self.worker then
    local tokens = usage.input_tokens + usage.output_tokens
    table.insert(parts, ("%d turn%s"):format(turns, turns == 1 and "" or "s"))
    table.insert(parts, (usage.cost_usd or 0) > 0 and ("$%.4f"):format(usage.cost_usd) or tokens .. " tokens")
  end
  parts[#parts + 1] = check and not (check == "running" and self.status ~= "working") and "check " .. check
    or nil
  parts[#parts + 1] = self.tampered[1] and "flagged"
  return table.concat(parts, glyphs.own(" · "))
end

---@return string? line
function Attempt:trouble()
  if self.error then
    return moonlet.text.clip(self.error:match("[^\n]*"), MAX_ERROR_BYTES)
  end
  return self.tampered[1] and "it passes only with its changes to " .. table.concat(self.tampered, ", ")
end

---@return string line
function Attempt:summary()
  local text = self:progress() .. (self.change and glyphs.own(" · ") .. self.change:summary() or "")
  return table.concat({ text, self:trouble() }, ": ")
end

---@param is_kept boolean
---@return table object for the JSON output
function Attempt:describe(is_kept)
  local null, usage, changes = json.null, self.agent:usage(), json.array()
  for index, file in ipairs(self.change and self.change.files or {}) do
    changes[index] = { path = file.name, added = file.added or null, removed = file.removed or null }
  end
  local check, problem = (self.worker or {}).check, self.error or self:trouble()
  return {
    number = self.number,
    status = self.status == "eligible" and "lost" or self.status,
    model = self.model_name,
    temperature = self.temperature or null,
    check = check ~= "running" and check or null,
    flagged = self.tampered[1] ~= nil,
    turns = self:turns(),
    usage = {
      input_tokens = usage.input_tokens,
      cached_tokens = usage.cached_tokens,
      output_tokens = usage.output_tokens,
    },
    cost_usd = usage.cost_usd or null,
    changes = changes,
    error = problem and moonlet.text.masked(problem) or null,
    path = is_kept and self.change and self.copy.root or null,
  }
end

return Attempt
