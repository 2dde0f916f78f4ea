-- The REPL's loop. Between runs the line editor has the keyboard; during one, keys go into the same draft.

local Draft = require("front.terminal.draft")
local focus = require("front.terminal.focus")
local history = require("repl.history")
local input_area = require("repl.input_area")
local layout = require("front.terminal.layout")
local outbox = require("repl.outbox")
local screen = require("front.terminal.screen")
local status = require("repl.status")
local theme = require("front.terminal.theme")
local transcript = require("repl.transcript")

local paint, term = theme.paint, moonlet.term

---@class repl.Session
---@field agent moonlet.Agent
---@field view ui.Follower
---@field keyboard ui.Focus
---@field draft ui.Draft
---@field keys table<string, repl.Binding>
---@field status fun(columns: integer): string
---@field queue string[] lines to submit, in order
---@field steering { line: string, text: string }[] what was typed and sent for it, until it arrives
---@field menu? repl.Menu
---@field tip? string shown in place of the status, until the draft changes
---@field worker? moonlet.Task the input under way
---@field is_over? boolean
local Session = {}
Session.__index = Session

function Session:stop()
  if self.worker and not self.agent:cancel() then
    self.worker:cancel()
  end
end

function Session:tab()
  local applies
  applies, self.menu = require("repl.completion").complete(self.draft, self.agent, self.menu)
  if not applies and self.worker then
    outbox.submit_draft(self, true)
  elseif not applies and self.draft.text ~= "" then
    self.draft:insert("\t")
  end
end

---@param name string
---@param text? string
function Session:press(name, text)
  local binding, is_empty = self.keys[name], self.draft.text == ""
  focus.note(name)
  self.tip = name == "ctrl-c" and (is_empty and "Ctrl-D leaves" or "Up brings that back") or nil
  if self.worker and (name == "esc" or name == "ctrl-c") then
    self:stop()
  elseif binding then
    local line = type(binding) == "string" and binding or binding(self.draft, self.agent)
    self.status = status.line(self.agent)
    if type(line) == "string" then
      outbox.submit(self, line, true)
    end
  elseif name == "enter" then
    outbox.submit_draft(self)
  elseif name == "tab" then
    self:tab()
  elseif name == "ctrl-d" and is_empty then
    self.is_over = not self.worker
    self.queue[#self.queue + 1] = self.worker and "/exit" or nil
  elseif name == "up" and is_empty and self.queue[1] then
    self.draft:insert(table.remove(self.queue))
  else
    self.draft:press(name, text)
  end
end

---A faulty binding or completer must not end the session.
---@param timeout? number
---@return boolean is_quiet no key came in time
function Session:take_key(timeout)
  local name, text = self.keyboard:key(timeout)
  if name then
    local is_handled, problem = pcall(self.press, self, name, text)
    if not is_handled then
      warn(problem)
    end
    screen.refresh()
  elseif text == "closed" then
    self.is_over = true
  end
  return not name and text == "timeout"
end

---Returns once there is a line to submit.
function Session:read()
  screen.print({ not term.capable and "[" .. self.status(layout.columns() - 2) .. "]" or nil })
  screen.part()
  collectgarbage()
  while not (self.queue[1] or self.is_over) do
    if self:take_key(0) and not input_area.edit(self) then
      local _ <close> = input_area.show(self)
      repeat
        self:take_key()
      until self.queue[1] or self.is_over or term.capable and input_area.suits_editor(self.draft.text)
    end
  end
end

---@param line string
---@return moonlet.Outcome
function Session:work(line)
  ---@type moonlet.Outcome
  local outcome = { text = "", status = "interrupted" }
  self.worker = moonlet.spawn(function()
    outcome = self.agent:input(line)
  end)
  moonlet.spawn(function()
    self.worker:wait()
    self.worker = nil
    term.interrupt()
  end)
  local _ <close> = input_area.show(self)
  while self.worker and not self.is_over do
    self.view.help = self.draft.text == "" and " · Esc stops" or " · Enter steers · Tab queues"
    self:take_key()
  end
  self:stop()
  return outcome
end

---@param line string
function Session:answer(line)
  transcript.echo(line)
  local outcome = self:work(line)
  transcript.outcome(outcome, self.view.streamed)
  outbox.recover_unsent(self, outcome)
  self.is_over = self.is_over or outcome.exit
  if outcome.agent and outcome.agent ~= self.agent then
    self.agent:close()
    self.agent, self.view.agent = outcome.agent, outcome.agent
    transcript.recall(self.agent)
  end
end

---@param event table
function Session:observe(event)
  if event.type == "steer" and not event.source then
    local first = self.steering[1]
    local is_ours = first and moonlet.text.masked(first.text) == event.text
    transcript.echo(is_ours and table.remove(self.steering, 1).line or event.text)
  elseif event.type == "reply" or event.type == "request" then
    self.status = status.line(self.agent)
  end
end

---Until now the terminal has turned Enter into a line feed.
function Session:take_typed_ahead()
  repeat
    local name, text = self.keyboard:key(0)
    if name then
      self:press(name == "ctrl-j" and "enter" or name, text)
    end
  until not name
end

---@param agent moonlet.Agent
function Session.converse(agent)
  local keyboard <close> = focus.take()
  local self = setmetatable({
    agent = agent,
    keyboard = keyboard,
    draft = Draft.new(history.labelled),
    queue = {},
    steering = {},
    keys = {},
  }, Session)
  self.view = require("front.terminal.follow")(agent)
  local _ <close> = moonlet.on("signal", function(signal, proceed)
    if signal.name ~= "INT" then
      return proceed(signal)
    end
    self:stop()
  end)
  local _ <close> = moonlet.on("show", function(event, proceed)
    if event.agent == self.agent then
      self:observe(event)
    end
    return proceed(event)
  end, { order = "status" })
  local _ <close> = moonlet.defer(function()
    history.add(self.draft:take())
    transcript.farewell(self.agent)
  end)

  local greeting = paint("strong", "moonlet " .. moonlet.version)
    .. paint("faint", " · /help shows commands and keys")
  screen.print(layout.wrap(greeting, layout.columns()))
  transcript.recall(agent)
  history.load()
  self:take_typed_ahead()
  while not self.is_over do
    self.keys, self.status = require("repl.keys")(self.agent), status.line(self.agent)
    if not self.queue[1] then
      self:read()
    end
    if not self.is_over then
      self:answer(table.remove(self.queue, 1))
    end
  end
end

return Session
