-- The panel's one conversation: what the user submits, in order, and what comes of it.

local Feed = require("panel.feed")
local Questions = require("panel.questions")
local Transcript = require("panel.transcript")
local facts = require("panel.facts")
local http = require("front.http")
local slash = require("front.slash")

local MAX_WAITING = 20
---These only look, or set what the next step uses, so they need not wait for the run to end.
local AT_ONCE = { cost = true, effort = true, help = true, mode = true, model = true, status = true }
local CHANGES_FACTS = { request = true, reply = true, todos = true }

---@class panel.Line
---@field text string as it was typed
---@field steered? string as it was given to the running agent

---@class panel.Session
---@field agent moonlet.Agent
---@field feed panel.Feed
---@field transcript panel.Transcript
---@field questions panel.Questions
---@field waiting panel.Line[] what the agent has not taken yet
---@field arrivals moonlet.Channel
local Session = {}
Session.__index = Session

---@param agent moonlet.Agent
---@return panel.Session
function Session.new(agent)
  local feed = Feed.new()
  local self = setmetatable({
    agent = agent,
    feed = feed,
    transcript = Transcript.new(feed),
    questions = Questions.new(feed),
    waiting = {},
    arrivals = moonlet.channel(),
  }, Session)
  self.transcript:recall(agent)
  self:tell_waiting()
  self:refresh()
  feed:set({ busy = false })
  return self
end

---A script that fails here must not end the panel.
function Session:refresh()
  local is_known, problem = pcall(function()
    self.feed:set(facts.menus())
    self.feed:set(facts.of(self.agent))
  end)
  if not is_known then
    warn(problem)
  end
end

function Session:tell_waiting()
  local texts = moonlet.json.array()
  for index, line in ipairs(self.waiting) do
    texts[index] = line.text
  end
  self.feed:set({ waiting = texts })
end

---@param line panel.Line
function Session:steer(line)
  local message = { attachments = {}, images = {} }
  if line.text:find("@", 1, true) then
    require("front.mentions").attach(self.agent, line.text, message)
  end
  for _, other in ipairs(self.agent:is_running() and self.waiting or {}) do
    if other == line then
      line.steered = table.concat({ line.text, table.unpack(message.attachments) }, "\n\n")
      self.agent:steer({ text = line.steered, images = message.images[1] and message.images })
    end
  end
end

---@param command moonlet.Command
---@param line string
function Session:run_at_once(command, line)
  self.transcript:add({ kind = "user", text = line })
  local result, why = command.run(select(2, slash.parse(line)) or "", self.agent)
  result = type(result) == "table" and result or { text = result or why or "", is_error = why ~= nil }
  local failure = result.is_error and { text = "", status = "failed", error = result.text }
  self.transcript:conclude(failure or result)
  self:refresh()
end

---@param text string
---@return table?, front.Refusal?
function Session:submit(text)
  local name = slash.parse(text)
  local command = self.feed.state.busy and AT_ONCE[name] and slash.find(name or "")
  if command then
    self:run_at_once(command, text)
    return {}
  elseif #self.waiting >= MAX_WAITING then
    return http.refuse(
      429,
      ("%d messages are waiting, which is the limit; wait, or stop"):format(MAX_WAITING)
    )
  end
  local line = { text = text }
  table.insert(self.waiting, line)
  self:tell_waiting()
  if self.agent:is_running() and not (name or text:find("^!")) then
    moonlet.spawn(function()
      self:steer(line)
    end)
  end
  self.arrivals:send(true)
  return {}
end

---What was meant for work that has stopped is shown, not sent.
function Session:give_back()
  for _, line in ipairs(self.waiting) do
    self.feed:put({ kind = "unsent", text = line.text })
  end
  self.waiting = {}
  self:tell_waiting()
end

function Session:stop()
  if not self.agent:cancel() then
    self:give_back()
    self.feed:set({ busy = false })
  end
end

---@param event table
function Session:show(event)
  local is_own = event.agent == self.agent
  for index, line in ipairs(is_own and event.type == "steer" and self.waiting or {}) do
    if line.steered and moonlet.text.masked(line.steered) == event.text then
      event = { type = "steer", text = table.remove(self.waiting, index).text }
      self:tell_waiting()
      break
    end
  end
  self.transcript:show(event, is_own)
  if is_own and CHANGES_FACTS[event.type] then
    self.feed:set(facts.of(self.agent))
  end
end

---@param agent moonlet.Agent
---@param last? { seq: integer }
---@return boolean
local function has_lost(agent, last)
  for _, entry in ipairs(last and agent:entries({ after = last.seq - 1, brief = true }) or {}) do
    last = last and last.seq ~= entry.seq and last or nil
  end
  return last ~= nil
end

---@param text string
---@return moonlet.Outcome
function Session:answer(text)
  local agent, transcript = self.agent, self.transcript
  local last = slash.parse(text) and agent:entries({ last = 1, brief = true })[1] or nil
  transcript:add({ kind = "user", text = text })
  transcript.answer = nil
  local outcome = agent:input(text)
  transcript:close(agent)
  for _, line in ipairs(self.waiting) do
    line.steered = nil
  end
  for _, message in ipairs(outcome.unsent or {}) do
    if message.source then
      agent:steer(message)
    end
  end
  if outcome.agent and outcome.agent ~= agent then
    agent:close()
    self.agent = outcome.agent
  end
  -- As after /rewind or /compact.
  if self.agent ~= agent or has_lost(agent, last) then
    transcript:recall(self.agent)
  end
  transcript:conclude(outcome)
  if outcome.status ~= "done" then
    self:give_back()
  end
  return outcome
end

---Returns after /exit.
function Session:work()
  local _ <close> = moonlet.on("show", function(event, proceed)
    self:show(event)
    return event.type == "notice" and proceed(event)
  end, { order = "base" })
  local _ <close> = moonlet.on("ask", function(event)
    return self.questions:ask(event)
  end, { order = "base" })

  while self.arrivals:receive() do
    local line = table.remove(self.waiting, 1)
    if line then
      self.feed:set({ busy = true })
      self:tell_waiting()
      if self:answer(line.text).exit then
        return
      end
      self:refresh()
      self.feed:set({ busy = self.waiting[1] ~= nil })
    end
  end
end

return Session
