-- This end of a moonlet that works in a copy. Its requests count in our budgets, and its questions come to our user.

local conversation = require("worktrees.copies.conversation")
local exact_path = require("worktrees.exact_path")
local launch = require("worktrees.copies.launch")
local link = require("worktrees.copies.link")
local mode = require("std.mode")

local LEAVING_SECONDS = 1.5
local LAST_WORDS_BYTES = 1000

---@class worktrees.WorkerOptions
---@field copy worktrees.Copy
---@field agent moonlet.Agent a subagent that stands for it here, and stores what it did
---@field objection? fun(): string? asked before each request, and may wait
---@field on_failed_check? fun() while the files are as the check has found them
---@field on_change? fun() its turns, its usage or its check

---Its paths are those of the real workspace.
---@class worktrees.Report
---@field outcome moonlet.Outcome
---@field has_reached_goal? boolean
---@field conversation? worktrees.Conversation what was added

---@class worktrees.Worker: worktrees.WorkerOptions
---@field process moonlet.Process
---@field peer rpc.Peer
---@field listener moonlet.Task
---@field turns integer
---@field open_turns table<string, moonlet.Channel>
---@field check? "running"|"passed"|"failed"
---@field check_output? string
---@field is_out_of_turns? boolean the run has none left
---@field stopping? moonlet.Task
local Worker = {}
Worker.__index = Worker

function Worker:tell_of_change()
  if self.on_change then
    self.on_change()
  end
end

---The turn is a request of the subagent's that never leaves this process, so that the kernel counts it like any other.
---@return table answer for the worker
function Worker:take_turn()
  local objection = self.objection and self.objection()
  if objection then
    return { refusal = objection }
  end
  local id, granted, ended = moonlet.random(4), moonlet.channel(), moonlet.channel()
  local model = { name = "the model of " .. self.agent.options.name }
  self.open_turns[id] = ended
  moonlet.spawn(function()
    local _ <close> = moonlet.on("model", function(event, proceed)
      if event.model ~= model then
        return proceed(event)
      end
      self.turns = self.turns + 1
      granted:send({ id = id, spent = event.spent })
      self:tell_of_change()
      local spent = ended:receive() or { is_error = true }
      -- The kernel gives such a turn back, since nothing was sent.
      self.turns = self.turns - ((spent.kind == "limit" or spent.kind == "usage") and 1 or 0)
      return { text = "", usage = spent.usage, is_error = spent.is_error, kind = spent.kind }
    end, { order = "outermost" })
    local reply = self.agent:request({ text = "", system = "", model = model })
    self.open_turns[id], self.is_out_of_turns = nil, self.is_out_of_turns or reply.text ~= ""
    granted:send({ refusal = reply.text })
    self:tell_of_change()
  end)
  return (granted:receive())
end

---@param question table
---@return table answer
function Worker:ask(question)
  -- The others were waiting with the same question, and have read the saved rules already.
  local _ <close> = require("worktrees.copies.turns")("question")
  local always, verdict = self.copy.copies.always, question.verdict or {}
  local rules = table.concat(verdict.rules or { verdict.rule }, "\n")
  if always[rules] then
    return { text = "yes" }
  end
  question.agent = self.agent
  if question.call then
    question.call.agent = self.agent
  end
  local answer = moonlet.call("ask", question)
  if rules ~= "" and answer.text == "always" and not answer.is_error then
    always[rules] = true
  end
  return { text = answer.text, is_error = answer.is_error, reason = answer.reason }
end

---@return table<string, fun(params: table): table?>
function Worker:methods()
  return {
    turn = function()
      return self:take_turn()
    end,
    spent = function(spent)
      self.open_turns[spent.turn]:send(spent)
    end,
    ask = function(question)
      return self:ask(question)
    end,
    say = function(event)
      (event.type == "print" and print or require("std.once").warn)(event.text)
    end,
    show = function(event)
      event.agent, event.call.agent, event.call.has_started = self.agent, self.agent, true
      moonlet.call("show", event)
    end,
    writes = function(access)
      for _, path in ipairs(access.writes) do
        table.insert(self.copy.written, exact_path.decode(path))
      end
    end,
    begin_aside = function(aside)
      self.check = aside.is_check and "running" or self.check
      self:tell_of_change()
      self.copy:begin_aside()
    end,
    end_aside = function(aside)
      if aside.is_check then
        self.check, self.check_output = aside.has_passed and "passed" or "failed", aside.output
      end
      self:tell_of_change()
      self.copy:end_aside()
      if aside.is_check and not aside.has_passed and self.on_failed_check then
        self.on_failed_check()
      end
    end,
  }
end

function Worker:listen()
  local last_words = ""
  local reader = moonlet.spawn(function()
    for line in self.process.stderr:lines() do
      last_words = moonlet.text.clip(line, LAST_WORDS_BYTES)
    end
  end)
  link.serve(self.peer, self.process)
  for _, ended in pairs(self.open_turns) do
    ended:close()
  end
  local code = self.process:wait(LEAVING_SECONDS)
  reader:wait(LEAVING_SECONDS)
  self.peer:close(
    ("its process ended with code %s%s"):format(code, last_words ~= "" and ": " .. last_words or "")
  )
end

---@param options worktrees.WorkerOptions
---@return worktrees.Worker
function Worker.start(options)
  local self = setmetatable(options --[[@as worktrees.Worker]], Worker)
  local process, why = launch.start(self.copy)
  self.process, self.turns, self.open_turns = process or error("moonlet can't be started: " .. why, 0), 0, {}
  table.insert(self.copy.copies.workers, self)
  self.peer = link.open(self.process, self:methods())
  self.listener = moonlet.spawn(function()
    self:listen()
  end)
  return self
end

---@param job worktrees.Job
---@return worktrees.Report
function Worker:work(job)
  local parent = self.agent.options.parent --[[@as moonlet.Agent]]
  job.source_root, job.projects_parts = exact_path.encode(self.copy.copies.root), launch.projects_parts()
  job.settings, job.usual_model = launch.plain_settings(), require("models.api").full_name(parent:model())
  job.settings.mode = mode.of(parent)
  job.settings.sandbox = mode.is_sandboxed(parent) or job.settings.sandbox
  local report, problem = self.peer:request("work", job)
  if not report then
    local why = problem and problem.message
    return { outcome = { text = "", status = "failed", error = why, turns = self.turns, denied = {} } }
  end
  conversation.give(self.agent, { entries = report.conversation.entries, state = {} })
  return report
end

---Lists its refused calls among those of our run, which then ends as refused if nobody could be asked.
---@param outcome moonlet.Outcome
function Worker:pass_on_denials(outcome)
  for _, denial in ipairs(outcome.denied or {}) do
    self.agent:_note_denial(
      denial,
      outcome.status == "refused" and denial.reason:find("needs approval") ~= nil
    )
  end
end

---Runs its goal's check once more.
---@return boolean has_passed
function Worker:check_again()
  local check, output = self.check, self.check_output
  local answer = self.peer:request("check", {})
  self.check, self.check_output = check, output
  return answer ~= nil and answer.has_passed
end

---The end of its input has it end all that it started. This never waits.
---@return moonlet.Task
function Worker:stop()
  self.listener:cancel()
  self.stopping = self.stopping
    or moonlet.spawn(function()
      self.process:shutdown()
      self.process:wait(LEAVING_SECONDS)
      self.process:close()
      require("worktrees.copies.folders").end_processes(self.copy.root)
    end, { detached = true })
  return self.stopping
end

return Worker
