-- The REPL's loop. Between runs the line editor has the keyboard; during one, keys go into the same draft.

local Draft = require("ui.draft")
local focus = require("ui.focus")
local history = require("repl.history")
local layout = require("ui.layout")
local screen = require("ui.screen")
local slash = require("slash")
local status = require("repl.status")
local theme = require("ui.theme")
local transcript = require("repl.transcript")

local paint, term = theme.paint, moonlet.term

local MAX_WAITING_ROWS = 4
---For the status line, and the row that makes a draft too tall.
local EDITOR_MARGIN_ROWS = 3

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

---@param text string the draft
---@param columns integer
---@return string[]
function Session:footer(text, columns)
  local rows = (self.menu or text:find("^/")) and require("repl.completion").hint(text, self.menu) or {}
  if not rows[1] then
    rows[1] = "  " .. (text == "" and self.tip and paint("faint", self.tip) or self.status(columns - 2))
  end
  for index, row in ipairs(rows) do
    rows[index] = layout.fit(row, columns)
  end
  return rows
end

---@param columns integer
---@return string[]
function Session:draw(columns)
  local rows, text = {}, self.draft.text
  if not term.capable then
    return (text ~= "" or not self.worker) and self.draft:rows(transcript.PROMPT, columns) or {}
  end
  for _, steer in ipairs(self.steering) do
    rows[#rows + 1] = paint("faint", "  next step: " .. layout.line(steer.line))
  end
  for _, line in ipairs(self.queue) do
    rows[#rows + 1] = paint("faint", "  queued: " .. layout.line(require("repl.secrecy").hide(line)))
  end
  rows = layout.extend(layout.last(rows, MAX_WAITING_ROWS), self.draft:rows(transcript.PROMPT, columns))
  return layout.extend(rows, self:footer(text, columns))
end

---@param line string
function Session:steer(line)
  local message = { attachments = {}, images = {} }
  if line:find("@", 1, true) then
    require("mentions").attach(self.agent, line, message)
  end
  if not self.worker then
    return table.insert(self.queue, line)
  end
  local text = table.concat({ line, table.unpack(message.attachments) }, "\n\n")
  table.insert(self.steering, { line = line, text = text })
  self.agent:steer({ text = text, images = message.images[1] and message.images })
end

---These only look, or change how things are shown, so they need not wait for the run to end.
local AT_ONCE =
  { context = true, cost = true, help = true, output = true, status = true, tools = true, verbose = true }
---The same goes for these, without an argument.
local AT_ONCE_IF_BARE = { jobs = true, todos = true }

---@param line string
---@return boolean
local function is_for_model(line)
  return not (slash.parse(line) or line:find("^!"))
end

---@param line string
---@param can_wait? boolean until the run has ended
function Session:submit(line, can_wait)
  local name, text = slash.parse(line)
  local is_at_once = self.worker and (AT_ONCE[name] or text == "" and AT_ONCE_IF_BARE[name])
  local command = is_at_once and slash.find(name or "")
  if command then
    transcript.echo(line)
    transcript.result(command.run(text or "", self.agent))
  elseif self.agent:is_running() and not can_wait and is_for_model(line) then
    self:steer(line)
  elseif line:find("%S") then
    table.insert(self.queue, line)
  end
end

---@param can_wait? boolean
function Session:submit_draft(can_wait)
  local line = self.draft:take()
  if line:find("%S") then
    history.add(line)
    -- A space keeps a line out of the history, and must not turn a command into a prompt.
    local trimmed = line:gsub("^ +", "")
    self:submit(is_for_model(trimmed) and line or trimmed, can_wait)
  end
end

function Session:stop()
  if self.worker and not self.agent:cancel() then
    self.worker:cancel()
  end
end

function Session:tab()
  local applies
  applies, self.menu = require("repl.completion").complete(self.draft, self.agent, self.menu)
  if not applies and self.worker then
    self:submit_draft(true)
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
      self:submit(line, true)
    end
  elseif name == "enter" then
    self:submit_draft()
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

---@return table closing it hides the draft
function Session:show_draft()
  return screen.add({
    order = 2,
    draw = function(columns)
      return self:draw(columns)
    end,
  })
end

---The line editor redraws all of its text, which would copy to the scrollback what is above the screen.
---@param text string
---@return boolean
local function suits_editor(text)
  local columns, rows = term.size()
  local used = 0
  for line in (text .. "\n"):gmatch("(.-)\n") do
    used = used + (term.width(transcript.PROMPT .. line)) // columns + 1
  end
  return used <= math.max(rows - EDITOR_MARGIN_ROWS, 1)
end

---@return boolean is_possible
function Session:edit()
  local draft = self.draft
  if not suits_editor(draft.text) then
    return false
  end
  local text, cursor = self.keyboard:readline({
    prompt = transcript.PROMPT,
    text = draft.text,
    cursor = draft.cursor,
    history = history.entries,
    vi = moonlet.settings.edit_mode == "vi",
    keys = setmetatable({ tab = true }, { __index = self.keys }),
    hint = function(typed)
      focus.note(typed ~= "" and "text" or "")
      if not suits_editor(typed) then
        term.interrupt()
      end
      return table.concat(self:footer(typed, layout.columns()), "\n")
    end,
  })
  if text then
    draft.text, draft.cursor = text, cursor --[[@as integer]]
  end
  return text ~= nil
end

---Returns once there is a line to submit.
function Session:read()
  screen.print({ not term.capable and "[" .. self.status(layout.columns() - 2) .. "]" or nil })
  screen.part()
  collectgarbage()
  while not (self.queue[1] or self.is_over) do
    if self:take_key(0) and not self:edit() then
      local _ <close> = self:show_draft()
      repeat
        self:take_key()
      until self.queue[1] or self.is_over or term.capable and suits_editor(self.draft.text)
    end
  end
end

---What never reached the model is sent next; after a stop or a failure it goes back into the draft instead.
---@param outcome moonlet.Outcome
function Session:recover_unsent(outcome)
  local lines = {}
  for index, steer in ipairs(self.steering) do
    lines[index] = steer.line
  end
  for _, message in ipairs(outcome.unsent or {}) do
    if message.source then
      self.agent:steer(message)
    end
  end
  self.queue, self.steering = layout.extend(lines, self.queue), {}
  if outcome.status ~= "done" and self.queue[1] and self.queue[1] ~= "/exit" then
    self:give_back_queue()
  end
end

---Messages join the draft. A command would become a part of that message, so it stays in the history.
function Session:give_back_queue()
  local messages, typing = {}, self.draft:take()
  for _, line in ipairs(self.queue) do
    if is_for_model(line) and is_for_model(typing) then
      messages[#messages + 1] = line
    else
      transcript.not_sent(line)
    end
  end
  messages[#messages + 1] = typing ~= "" and typing or nil
  self.draft:insert(table.concat(messages, "\n"))
  self.queue = {}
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
  local _ <close> = self:show_draft()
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
  self:recover_unsent(outcome)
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
  self.view = require("ui.follow")(agent)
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
  end, { order = -99 })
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
