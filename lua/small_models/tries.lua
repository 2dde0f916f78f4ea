-- A small model's way to a goal. It does better with a fresh try than with a longer conversation: after a failed
-- check the files are put back, the context is cleared, and the temperature is another.

local Backup = require("small_models.backup")
local ask = require("small_models.ask")
local files = require("small_models.files")
local intent = require("small_models.intent")
local lists = require("std.lists")
local message = require("small_models.message")
local notice = require("std.notice")
local receipt = require("receipt.api")
local tools = require("small_models.tools")

---Each try takes the next of these, round and round. One that `builds` keeps the edit before it, if that has made
---the check fail in another way: it may have mended one of two faults.
local STEPS = {
  { temperature = 0.2 },
  { temperature = 0.8 },
  { temperature = 0.5, builds = true },
  { temperature = 0.7, manner = "rewrite" },
  { temperature = 0.6, builds = true },
  { temperature = 0.7, manner = "think" },
  { temperature = 1.0, manner = "rewrite" },
  { temperature = 0.7, builds = true },
}
---Longer code does more than a check sees, and a rewrite would lose some of that.
local MAX_REWRITTEN_LINES = 25
local MAX_TRIES = 2 * #STEPS
---A reply may have this many tokens beyond what the code that was shown takes.
local SPARE_TOKENS, BYTES_PER_TOKEN = 150, 3
local NEW_FILE_BYTES = 1500

---What a try starts from.
---@class small_models.Start
---@field task small_models.Task
---@field files small_models.File[]

---@class small_models.Tries
---@field agent moonlet.Agent
---@field command string
---@field first_event table
---@field backup small_models.Backup
---@field no_bytecode moonlet.Handle
---@field count integer
---@field spare_tokens integer
---@field failure? string the latest check's output, if it failed
---@field origin? small_models.Start
---@field start? small_models.Start
---@field question? small_models.Question
---@field problem? string why the last try changed nothing
---@field manner? small_models.Manner how the last try was asked
---@field was_short? boolean its reply, and so the code in question
---@field has_only_thought? boolean it gave words, but no edit
---@field message_seq? integer
---@field is_conversation? boolean there was no file to show, so the model works with its tools
---@field is_refuted? boolean the files are as a failed check found them
local Tries = {}
Tries.__index = Tries

---@param event table the `run` event
---@param goal goals.Goal
---@return small_models.Tries
function Tries.new(event, goal)
  local agent = event.agent
  local first_event = { text = event.text, images = event.images, source = event.source }
  for _, entry in ipairs(not event.text and goal.attempt > 0 and agent:entries() or {}) do
    if entry.type == "user" and not entry.source then
      first_event = { text = entry.text, source = "goal" }
    end
  end
  if not first_event.text then
    first_event = { text = ("Fix the code so that `%s` succeeds."):format(goal.command), source = "goal" }
  end
  return setmetatable({
    agent = agent,
    command = goal.command,
    first_event = first_event,
    backup = Backup.new(agent, goal.command),
    count = 0,
    spare_tokens = SPARE_TOKENS,
    -- Python takes a source for unchanged if it has the same size, and was saved within the same second.
    no_bytecode = moonlet.on("process", function(options, start)
      if options.call and options.call.agent == agent and options.env then
        options.env.PYTHONDONTWRITEBYTECODE = "1"
      end
      return start(options)
    end),
  }, Tries)
end

---A goal that is not reached leaves no wrong edit behind.
function Tries:__close()
  self.no_bytecode.remove()
  local backup <close> = self.backup
  if self.is_refuted and self.origin then
    backup:restore()
  end
end

---@param result moonlet.Result of the check
function Tries:note_check(result)
  self.failure = result.is_error and result.text or nil
  self.is_refuted = result.is_error
end

---@param text string the task, with what goes along with it
---@return table event
function Tries:opening(text)
  return {
    agent = self.agent,
    text = text,
    images = self.first_event.images,
    source = self.first_event.source,
  }
end

---@return small_models.Start
function Tries:look()
  local prompt = message.prompt_of(self.first_event.text)
  local task = { prompt = prompt, command = self.command, failure = self.failure, is_retry = self.count > 0 }
  return { task = task, files = files.for_change(self.agent, task) }
end

---@param builds? boolean
---@return small_models.Start
function Tries:choose_start(builds)
  local start = assert(self.start)
  local has_moved = not self.problem and receipt.gist_of(self.failure) ~= receipt.gist_of(start.task.failure)
  if builds and has_moved or not self.backup:restore() then
    notice(self.agent, "Trying again, on top of that edit.")
    return self:look()
  end
  notice(self.agent, "Trying afresh.")
  return assert(self.origin)
end

---Takes the conversation back to the task's message, with a new text. What the user has typed since stays.
---@param text string
function Tries:start_over(text)
  local agent = self.agent
  local typed = lists.filter(agent:entries({ after = self.message_seq }), function(entry)
    return entry.type == "user" and not entry.source
  end)
  local state = agent:state()
  agent:append({ type = "rewind", to = self.message_seq })
  agent:append({ type = "mask", messages = { { seq = self.message_seq, text = text } } })
  for key, value in pairs(state) do
    if key == "goal" or key:find("^file:") then
      agent:append({ type = "state", key = key, value = value })
    end
  end
  for _, entry in ipairs(typed) do
    agent:append({ type = "user", text = entry.text, images = entry.images })
  end
end

---@param planned? small_models.Manner
---@return small_models.Manner?
function Tries:choose_manner(planned)
  if self.problem and not planned then
    planned = self.manner == "rewrite" and "think" or "rewrite"
  end
  return planned == "rewrite" and not self.was_short and "think" or planned
end

---@return table event
function Tries:begin_next()
  if self.has_only_thought then
    -- It has often found the fault by then, and only needs to be stopped.
    self.manner, self.question.temperature = nil, STEPS[1].temperature
    return { agent = self.agent, source = "small", text = message.form(self.start.files) }
  end
  local step = STEPS[self.count % #STEPS + 1]
  self.manner = self:choose_manner(step.manner)
  local start = self.count == 0 and self.origin or self:choose_start(step.builds)
  local bytes = 0
  for _, file in ipairs(files.editable(start.files)) do
    bytes = bytes + (file.exists and #files.shown_text(file) or NEW_FILE_BYTES)
  end
  self.question = {
    prompt = start.task.prompt,
    files = start.files,
    temperature = self.count == 0 and moonlet.settings.temperature or step.temperature,
    output_cap = self.spare_tokens + bytes // BYTES_PER_TOKEN,
  }
  self.start, self.count = start, self.count + 1
  -- Only the end differs from try to try, so the server has the rest in its cache.
  local text = message.with_files(start.task, start.files, message.form(start.files, self.manner))
  local is_in_context = self.message_seq
    and (self.agent:entries({ after = self.message_seq - 1, brief = true })[1] or {}).seq
      == self.message_seq
  if is_in_context then
    self:start_over(text)
    return { agent = self.agent }
  end
  self.message_seq = nil
  return self:opening(text)
end

---@param event table
---@param proceed fun(event: table): moonlet.Outcome
---@return moonlet.Outcome
function Tries:converse(event, proceed)
  tools.withhold(self.agent, false)
  return proceed(event)
end

---Stands in for `proceed`. An event with no text goes on after the provider has failed.
---@param event table
---@param proceed fun(event: table): moonlet.Outcome
---@return moonlet.Outcome
function Tries:work(event, proceed)
  local agent = self.agent
  if self.is_conversation or not (event.text or self.question) then
    return self:converse(event, proceed)
  elseif not self.failure then
    -- The check passes already, so the prompt is all that there is to go by.
    return require("small_models.request").run(event, proceed)
  elseif not self.origin then
    local start = self:look()
    self.is_conversation = not files.editable(start.files)[1] or intent.forbids_changes(start.task.prompt)
    if self.is_conversation then
      return self:converse(self:opening(message.with_files(start.task, start.files)), proceed)
    end
    -- What was changed up to now is the task itself.
    self.origin, self.backup.saved, self.backup.is_partial = start, {}, nil
    tools.withhold(agent, true)
  elseif self.count == MAX_TRIES then
    local problem = ("stopped after %d tries; the check still fails:\n%s"):format(MAX_TRIES, self.failure)
    return { text = "", status = "limit", error = problem, is_error = true }
  end
  event = event.text and self:begin_next() or event
  local _ <close> = moonlet.on("model", function(request, send)
    local last = request.agent == agent
      and not self.message_seq
      and agent:entries({ last = 1, brief = true })[1]
    self.message_seq = last and last.seq or self.message_seq
    return send(request)
  end, { order = "limit_turns" })
  local answer = ask(event, proceed, assert(self.question))
  self.problem = answer.problem
  self.is_refuted = self.is_refuted and (answer.problem ~= nil or answer.outcome.is_error)
  self.was_short = not answer.is_cut and #lists.lines(answer.outcome.text) <= MAX_REWRITTEN_LINES
  self.has_only_thought = self.manner == "think"
    and answer.problem ~= nil
    and not answer.outcome.text:find("^%s*```.*```%s*$")
  if answer.is_cut and self.manner ~= "think" and answer.outcome.text:find("^%s*```") then
    self.spare_tokens = 2 * self.spare_tokens
  end
  if answer.problem and not answer.outcome.is_error then
    notice(agent, "%s", answer.problem)
  end
  return answer.outcome
end

return Tries
