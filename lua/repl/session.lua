-- The REPL's loop. Between runs the line editor has the keyboard; during one, keys go into the same draft.

local Draft = require("front.terminal.draft")
local focus = require("front.terminal.focus")
local glyphs = require("front.glyphs")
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
---@field blocks string[] the rows of the scripts' live blocks
---@field offered string[] what scripts have for the draft, until the line editor has let go of it
---@field asides table<moonlet.Task, string> the commands that run beside the run, with their lines
---@field queue string[] lines to submit, in order
---@field steering { line: string, text: string }[] what was typed and sent for it, until it arrives
---@field menu? repl.Menu
---@field tip? string shown in place of the status, until the draft changes
---@field worker? moonlet.Task the input under way
---@field last_outcome? moonlet.Outcome of the latest run that a script began
---@field binding_ended? moonlet.Channel
---@field is_over? boolean
local Session = {}
Session.__index = Session

---A script may begin a run too, at any time.
---@return boolean
function Session:is_busy()
  return self.worker ~= nil or self.agent:is_running() or next(self.asides) ~= nil
end

function Session:stop()
  for aside in pairs(self.asides) do
    aside:cancel()
  end
  if not self.agent:cancel() and self.worker then
    self.worker:cancel()
  end
end

function Session:update_status()
  local line, blocks = status.line(self.agent)
  self.status, self.blocks = line, blocks or {}
end

---@return string
function Session:footer_text()
  return self.status(layout.columns()) .. table.concat(self.blocks, "\n")
end

---It has a task of its own, so that keys are read again if it begins a run.
---@param binding repl.Binding
function Session:call_binding(binding)
  local ended = moonlet.channel()
  self.binding_ended = ended
  moonlet.spawn(function()
    local _ <close> = ended
    local line = type(binding) == "string" and binding or binding(self.draft, self.agent)
    self:update_status()
    if type(line) == "string" then
      outbox.submit(self, line, true)
      term.interrupt()
    end
  end)
  ended:receive()
end

function Session:tab()
  local applies
  applies, self.menu = require("repl.completion").complete(self.draft, self.agent, self.menu)
  if not applies and self:is_busy() then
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
  if self:is_busy() and (name == "esc" or name == "ctrl-c") then
    self:stop()
  elseif binding then
    self:call_binding(binding)
  elseif name == "enter" then
    outbox.submit_draft(self)
  elseif name == "tab" then
    self:tab()
  elseif name == "ctrl-d" and is_empty then
    self.is_over = not self:is_busy()
    self.queue[#self.queue + 1] = self:is_busy() and "/exit" or nil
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
  while self.offered[1] do
    local gap = self.draft.text:sub(1, self.draft.cursor):find("%S$") and " " or ""
    self.draft:insert(gap .. table.remove(self.offered, 1))
    screen.refresh()
  end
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

---Returns once there is something to do.
function Session:read()
  local function has_work()
    return self.queue[1] or self.is_over or self:is_busy() or self.last_outcome
  end
  screen.print({ not term.capable and "[" .. self.status(layout.columns() - 2) .. "]" or nil })
  screen.part()
  collectgarbage()
  while not has_work() do
    if self:take_key(0) and not input_area.edit(self) then
      local _ <close> = input_area.show(self)
      repeat
        self:take_key()
      until has_work() or term.capable and input_area.suits_editor(self.draft.text)
    end
  end
end

---Takes keys during a run.
---@param goes_on fun(): any
function Session:attend(goes_on)
  local _ <close> = input_area.show(self)
  while goes_on() and not self.is_over do
    self.view.help = self.draft.text == "" and glyphs.own(" · Esc stops")
      or glyphs.own(" · Enter steers · Tab queues")
    self:take_key()
  end
  if self.is_over then
    self:stop()
  end
end

---@param line string
---@return moonlet.Outcome
function Session:work(line)
  ---@type moonlet.Outcome
  local outcome = { text = "", status = "interrupted" }
  self.worker = moonlet.spawn(function()
    outcome = line:find("^!") and require("repl.shell")(self.agent, line) or self.agent:input(line)
  end)
  moonlet.spawn(function()
    self.worker:wait()
    self.worker = nil
    term.interrupt()
  end)
  self:attend(function()
    return self.worker
  end)
  return outcome
end

---@param line string
function Session:answer(line)
  transcript.echo(line)
  local outcome = self:work(line)
  transcript.outcome(outcome, self.view.streamed)
  if not self.agent:is_running() then
    outbox.recover_unsent(self, outcome)
  end
  self.is_over = self.is_over or outcome.exit
  if outcome.agent and outcome.agent ~= self.agent then
    self.agent:close()
    self.agent, self.view.agent = outcome.agent, outcome.agent
    transcript.recall(self.agent)
  end
end

function Session:attend_to_script()
  self:attend(function()
    return self.agent:is_running()
  end)
  -- A run has no outcome if the script's own task was cancelled. What else was unsent is the script's affair.
  local ending = self.last_outcome and self.last_outcome.status or "interrupted"
  outbox.recover_unsent(self, { text = "", status = ending })
  self.last_outcome = nil
end

---@param event table
function Session:observe(event)
  if event.type == "steer" and not event.source then
    local first = self.steering[1]
    local is_ours = first and moonlet.text.masked(first.text) == event.text
    transcript.echo(is_ours and table.remove(self.steering, 1).line or event.text)
  elseif event.type == "reply" or event.type == "request" then
    self:update_status()
  elseif event.type == "run" and not self.worker and event.text then
    transcript.echo(event.text)
  elseif event.type == "done" and not self.worker then
    self.last_outcome = event.outcome
    transcript.outcome(event.outcome, self.view.streamed)
    term.interrupt()
  end
end

---The layers through which the REPL hears of what it did not begin itself.
---@return table closing it removes them
function Session:listen()
  local handles = {
    moonlet.on("signal", function(signal, proceed)
      if signal.name ~= "INT" then
        return proceed(signal)
      end
      self:stop()
    end),
    moonlet.on("show", function(event, proceed)
      if event.agent == self.agent then
        self:observe(event)
      end
      return proceed(event)
    end, { order = "status" }),
    moonlet.on("run", function(event, proceed)
      if event.agent ~= self.agent then
        return proceed(event)
      elseif self.binding_ended then
        self.binding_ended:close()
      end
      term.interrupt()
      local _ <close> = moonlet.defer(term.interrupt)
      return proceed(event)
    end, { order = "outermost" }),
    moonlet.on("ui.refresh", function()
      local before = self:footer_text()
      self:update_status()
      if self:footer_text() ~= before then
        term.redraw()
        screen.refresh()
      end
    end),
    moonlet.on("ui.draft", function(event)
      table.insert(self.offered, event.text)
      term.interrupt()
      return true
    end),
  }
  return moonlet.defer(function()
    for _, handle in ipairs(handles) do
      handle.remove()
    end
  end)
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
---@param first_line? string
function Session.converse(agent, first_line)
  local keyboard <close> = focus.take()
  local self = setmetatable({
    agent = agent,
    keyboard = keyboard,
    draft = Draft.new(history.labelled),
    queue = { first_line },
    steering = {},
    keys = {},
    blocks = {},
    offered = {},
    asides = {},
  }, Session)
  self:update_status()
  self.view = require("front.terminal.follow")(agent)
  local _ <close> = self:listen()
  local _ <close> = moonlet.defer(function()
    history.add(self.draft:take())
    transcript.farewell(self.agent)
  end)

  local greeting = paint("strong", "moonlet " .. moonlet.version)
    .. paint("faint", glyphs.own(" · /help shows commands and keys"))
  screen.print(layout.wrap(greeting, layout.columns()))
  transcript.recall(agent)
  history.load()
  self:take_typed_ahead()
  while not self.is_over do
    self.keys = require("repl.keys")(self.agent)
    self:update_status()
    if not (self.queue[1] or self:is_busy()) then
      self:read()
    end
    if self.agent:is_running() or self.last_outcome then
      self:attend_to_script()
    elseif next(self.asides) then
      self:attend(function()
        return next(self.asides)
      end)
    elseif self.queue[1] and not self.is_over then
      self:answer(table.remove(self.queue, 1))
    end
  end
end

return Session
