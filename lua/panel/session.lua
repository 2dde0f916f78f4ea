-- The panel's one conversation: what the user submits, in order, and what comes of it.

local Drafts = require("panel.drafts")
local Feed = require("panel.feed")
local Questions = require("panel.questions")
local Transcript = require("panel.transcript")
local facts = require("panel.facts")
local http = require("front.http")
local lists = require("std.lists")
local notes = require("panel.notes")
local pictures = require("panel.pictures")
local replay = require("panel.replay")
local secrecy = require("front.secrecy")
local slash = require("front.slash")

local MAX_WAITING = 20
local MAX_ASIDES = 8
---These leave the conversation alone, so they need not wait for the run to end.
local AT_ONCE = lists.set("btw context cost effort help jobs mode model status")
---The same goes for these, without an argument.
local AT_ONCE_IF_BARE = lists.set("pin todos")
---The log gets no note of these: /btw leaves no trace, and the rest leave the session.
local UNNOTED = lists.set("btw exit fork handoff new resume")
local CHANGES_FACTS = lists.set("request reply todos")

---@class panel.Session
---@field agent moonlet.Agent
---@field feed panel.Feed
---@field transcript panel.Transcript
---@field questions panel.Questions
---@field drafts panel.Drafts
---@field asides moonlet.Task[] the commands that run beside the agent's input
---@field arrivals moonlet.Channel
---@field last? { seq: integer } the last message before the command under way, until that asks the model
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
    drafts = Drafts.new(feed),
    asides = {},
    arrivals = moonlet.channel(),
  }, Session)
  self:recall()
  self:refresh()
  feed:set({ busy = false, asides = 0 })
  self.transcript.noted_in = agent
  return self
end

function Session:recall()
  replay(self.transcript, self.agent)
  self.drafts:show_unsent()
end

---A script that fails here must not end the panel.
---@param ... fun(agent: moonlet.Agent): table the facts to tell; by default, all
function Session:refresh(...)
  for _, find in ipairs(... and { ... } or { facts.menus, facts.of, facts.live }) do
    local is_known, found = pcall(find, self.agent)
    if is_known then
      self.feed:set(found)
    else
      require("std.once").warn(tostring(found))
    end
  end
end

---@param text string
---@return boolean
local function is_prompt(text)
  return not (slash.parse(text) or text:find("^!%s*[^%s![]"))
end

---@param text string
---@return moonlet.Command? command
---@return string argument
local function command_in(text)
  local name, argument = slash.parse(text)
  return name and slash.find(name), argument or ""
end

---@param message panel.Message
function Session:steer(message)
  local whole = { attachments = {}, images = lists.extend({}, message.images) }
  require("front.mentions").attach(self.agent, message.text, whole)
  for _, other in ipairs(self.agent:is_running() and self.drafts.waiting or {}) do
    if other == message then
      local text = table.concat({ message.text, table.unpack(whole.attachments) }, "\n\n")
      message.steered = { text = text, images = whole.images[1] and whole.images }
      self.agent:steer(message.steered)
    end
  end
end

---@param command moonlet.Command
---@param argument string
---@return moonlet.Outcome
function Session:outcome_of(command, argument)
  local has_run, result, why = pcall(command.run, argument, self.agent)
  if not has_run then
    result, why = nil, result
  end
  result = type(result) == "table" and result
    or { text = tostring(result or why or ""), is_error = why ~= nil }
  return result.is_error and { text = "", status = "failed", error = result.error or result.text } or result
end

---Runs a command in a task of its own, since it may wait for the model or for a job.
---@param command moonlet.Command
---@param argument string
---@param line string
function Session:run_aside(command, argument, line)
  local transcript = self.transcript
  local show = UNNOTED[command.name] and transcript.put or transcript.add
  show(transcript, { kind = "user", text = line })
  local task = moonlet.spawn(function()
    return self:outcome_of(command, argument)
  end, { detached = true })
  table.insert(self.asides, task)
  self.feed:set({ asides = #self.asides })
  local agent = self.agent
  moonlet.spawn(function()
    local outcome = task:wait()
      or { text = "", status = "interrupted", error = "Stopped /" .. command.name .. "." }
    transcript:conclude(outcome, agent == self.agent and show or transcript.put)
    self.asides = lists.without(self.asides, { task })
    self:refresh()
    self.feed:set({ asides = #self.asides })
  end, { detached = true })
end

---@param text string
---@param images? moonlet.Image[]
---@return table?, front.Refusal?
function Session:submit(text, images)
  local command, argument = command_in(text)
  local name, drafts = self.feed.state.busy and command and command.name, self.drafts
  local is_aside = AT_ONCE[name] or AT_ONCE_IF_BARE[name] and argument == ""
  if is_aside and #self.asides >= MAX_ASIDES then
    return http.refuse(429, ("%d commands are running, which is the limit; wait, or stop"):format(MAX_ASIDES))
  elseif not is_aside and #drafts.waiting >= MAX_WAITING then
    local full = "%d messages are waiting, which is the limit; wait, or stop"
    return http.refuse(429, full:format(MAX_WAITING))
  elseif images and images[1] and not is_prompt(text) then
    return http.refuse(
      400,
      "pictures go with a prompt, and not with a command; remove them, or write a prompt"
    )
  elseif command and is_aside then
    self:run_aside(command, argument, text)
    return {}
  end
  local message = { text = text, images = images or {}, pictures = pictures.keep_all(images) }
  table.insert(drafts.waiting, message)
  drafts:tell_waiting()
  if self.agent:is_running() and is_prompt(text) then
    moonlet.spawn(function()
      self:steer(message)
    end)
  end
  self.arrivals:send(true)
  return {}
end

function Session:stop()
  for _, task in ipairs(self.asides) do
    task:cancel()
  end
  if not self.agent:cancel() then
    self.drafts:give_back()
    self.feed:set({ busy = false })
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

---@param event table
function Session:show(event)
  local is_own, drafts = event.agent == self.agent, self.drafts
  for index, message in ipairs(is_own and event.type == "steer" and drafts.waiting or {}) do
    if message.steered and moonlet.text.masked(message.steered.text) == event.text then
      event = { type = "steer", text = message.text, pictures = pictures.keep_all(message.steered.images) }
      table.remove(drafts.waiting, index)
      drafts:tell_waiting()
      break
    end
  end
  if is_own and event.type == "request" and drafts.taken then
    drafts.taken = nil
    drafts:save()
  end
  -- What /retry takes back goes before the new reply comes.
  if is_own and event.type == "request" and self.last then
    if has_lost(self.agent, self.last) then
      self:recall()
    end
    self.last = nil
  end
  self.transcript:show(event, is_own)
  if is_own and CHANGES_FACTS[event.type] then
    self:refresh(facts.of, facts.live)
  end
end

---@param message panel.Message
function Session:begin(message)
  local command, line = command_in(message.text), secrecy.hide(message.text)
  self.transcript.noted_in = not (command and UNNOTED[command.name]) and self.agent or nil
  self.transcript.answer = nil
  self.transcript:put({ kind = "user", text = line, pictures = message.pictures })
  if self.transcript.noted_in then
    -- What follows a mistyped /secret can't be known to be one.
    line = not command and slash.parse(line) and line:match("^%S+") or line
    notes.write(self.agent, "input", { text = line, pictures = message.pictures and #message.pictures })
  end
end

---@param message panel.Message
---@return moonlet.Outcome
function Session:answer(message)
  local agent, transcript, drafts = self.agent, self.transcript, self.drafts
  local last = slash.parse(message.text) and agent:entries({ last = 1, brief = true })[1] or nil
  self.last = last
  self:begin(message)
  local outcome = agent:input({ text = message.text, images = lists.extend({}, message.images) })
  transcript:close(agent)
  for _, waiting in ipairs(drafts.waiting) do
    waiting.steered = nil
  end
  for _, unsent in ipairs(outcome.unsent or {}) do
    if unsent.source then
      agent:steer(unsent)
    end
  end
  if transcript.noted_in then
    notes.write(agent, "idle", {})
  end
  if outcome.agent and outcome.agent ~= agent then
    agent:close()
    self.agent, transcript.noted_in = outcome.agent, nil
  end
  -- As after /rewind or /retry.
  if self.agent ~= agent or has_lost(agent, last) then
    self:recall()
  end
  if outcome.text == moonlet.text.masked(transcript.answer or "") then
    outcome.text = ""
  end
  transcript:conclude(outcome, transcript.add)
  transcript.noted_in = self.agent
  if outcome.status ~= "done" then
    drafts:give_back()
  elseif drafts.taken then
    drafts.taken = nil
    drafts:save()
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
  local _ <close> = moonlet.on("ui.refresh", function(event, proceed)
    self:refresh(facts.live)
    return proceed(event)
  end, { order = "base" })
  local _ <close> = moonlet.on("ui.draft", function(event)
    return self.drafts:add({ text = event.text })
  end, { order = "base" })

  while self.arrivals:receive() do
    local message = table.remove(self.drafts.waiting, 1)
    if message then
      self.drafts.taken = is_prompt(message.text) and message or nil
      self.feed:set({ busy = true })
      self.drafts:tell_waiting()
      if self:answer(message).exit then
        return
      end
      self:refresh()
      self.feed:set({ busy = self.drafts.waiting[1] ~= nil })
    end
  end
end

return Session
