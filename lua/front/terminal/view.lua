-- An agent's `show` events on a terminal. The REPL and one-shot runs share it.

local Activity = require("front.terminal.activity")
local calls = require("front.terminal.calls")
local glyphs = require("front.glyphs")
local layout = require("front.terminal.layout")
local lists = require("std.lists")
local screen = require("front.terminal.screen")
local theme = require("front.terminal.theme")

local paint, term = theme.paint, moonlet.term

local PREVIEW_ROWS, THOUGHT_BYTES = 12, 400
---Most commands are done sooner, and should not flash a spinner.
local QUIET_SECONDS = 0.2
local LONG_RUN_SECONDS = 10
local TODO_STYLES =
  { completed = { "[x] ", "faint" }, in_progress = { "[>] ", "strong" }, pending = { "[ ] ", "" } }
local NOTICE_STYLES = { info = "faint", warning = "warning", error = "bad" }

---@class ui.View
---@field follower ui.Follower
---@field activity ui.Activity
---@field reported table<string, true> the errors of `show` layers
---@field prose? ui.Markdown the reply under way
---@field thought? { started: number, recent: string, [integer]: string }
---@field watched integer how many inputs and runs are under way
---@field live_rows? table closing it takes them off the screen
local View = {}
View.__index = View

---@param follower ui.Follower
---@return ui.View
function View.new(follower)
  return setmetatable({ follower = follower, activity = Activity.new(), reported = {}, watched = 0 }, View)
end

---@param text string anyone's
---@param style string
local function say(text, style)
  screen.print(layout.prose(text, style), "step")
end

---Finishes the thought or the text that was streaming.
function View:settle()
  local thought, prose = self.thought, self.prose
  self.thought, self.prose = nil, nil
  if thought then
    local text = table.concat(thought)
    local number = require("front.terminal.folds").add({ title = "reasoning", text = text })
    local notes = glyphs.own("%s · #%d"):format(layout.duration(moonlet.now() - thought.started), number)
    local rows = {
      calls.row(
        paint("faint", glyphs.own("∴")),
        paint("faint", "thought: " .. layout.line(text)),
        notes,
        layout.columns()
      ),
    }
    screen.print(lists.extend(rows, moonlet.settings.verbose and calls.whole(text) or {}), "step")
  end
  screen.print(prose and prose:finish() or {}, "text")
end

---For the agent's own events.
local OWN = {}

---@param self ui.View
function OWN.request(self)
  self:settle()
  self.activity.state, self.activity.retry_at = "thinking", nil
end

---@param self ui.View
function OWN.reasoning(self, event)
  if self.prose then
    self:settle()
  end
  self.thought = self.thought or { started = moonlet.now(), recent = "" }
  self.thought.recent = (self.thought.recent .. event.text):sub(-THOUGHT_BYTES)
  table.insert(self.thought, event.text)
end

---@param self ui.View
function OWN.text(self, event)
  if self.thought then
    self:settle()
  end
  self.activity.state = "writing"
  self.prose = self.prose
    or require(term.capable and "front.terminal.markdown" or "front.terminal.plain_text").new()
  screen.print(self.prose:feed(event.text), "text")
end

---@param self ui.View
function OWN.reply(self, event)
  self:settle()
  self.follower.streamed, self.activity.state = event.reply.text, "working"
end

---@param self ui.View
function OWN.retry(self, event)
  local void = self.prose and "; the answer above is void" or ""
  self:settle()
  self.activity.state, self.activity.retry_at = "thinking", moonlet.now() + event.seconds
  local wait = event.seconds > 0 and " in " .. layout.duration(event.seconds) or ""
  say(("%s%s; trying again%s"):format(event.text, void, wait), "warning")
end

---@param self ui.View
function OWN.call(self, event)
  self.activity:add_call(event.call)
end

---@param self ui.View
function OWN.progress(self, event)
  self.activity:add_output(event.call, event.text)
end

---@param self ui.View
function OWN.result(self, event)
  local entry, call = self.activity:remove(event.call), event.call
  local seconds = entry and moonlet.now() - entry.started or event.seconds
  local is_seen = call.nested or (entry and entry.is_seen and not event.result.is_error)
  screen.print(calls.finished(call, event.result, seconds, is_seen), "step")
end

function OWN.receipt(_, event)
  say(event.text, "faint")
end

function OWN.todos(_, event)
  local rows = {}
  for _, todo in ipairs(event.todos) do
    local box, style = table.unpack(TODO_STYLES[todo.status] or TODO_STYLES.pending)
    lists.extend(
      rows,
      layout.wrap(paint(style, layout.line(todo.content)), layout.columns(), paint(style, box))
    )
  end
  screen.print(rows)
end

---A call that was cancelled has no result to show.
---@param self ui.View
function OWN.done(self)
  self:settle()
  for _, entry in ipairs(lists.extend({}, self.activity.running)) do
    if entry.call then
      local result = { text = entry.output, is_error = true, details = { stopped = true } }
      self.activity:remove(entry.call)
      screen.print(calls.finished(entry.call, result, moonlet.now() - entry.started), "step")
    end
  end
end

---Any other agent has one row.
---@param event table
function View:show_other(event)
  local entry = self.activity:find(event.agent)
  if event.type == "run" and not entry then
    self.activity:add_agent(event.agent, event.text)
  elseif entry and event.type == "call" then
    entry.call_count, entry.doing = entry.call_count + 1, layout.line(calls.label(event.call))
  elseif entry and event.type == "done" and entry.call then
    -- The call's own line says how it went.
    entry.agent = nil
  elseif entry and event.type == "done" then
    self.activity:remove(event.agent)
    entry.doing = layout.line(event.outcome.error or event.outcome.text)
    local mark = paint(event.outcome.is_error and "bad" or "good", glyphs.own("↳"))
    screen.print({ Activity.agent_row(entry, mark, layout.columns()) }, "step")
  end
end

---@param event table
---@return boolean is_shown
function View:show(event)
  if event.type == "notice" then
    say(event.text, NOTICE_STYLES[event.level] or "warning")
  elseif event.type == "print" then
    screen.print(layout.lines(layout.safe(event.text)), "step")
  elseif event.agent and event.agent ~= self.follower.agent then
    self:show_other(event)
  elseif OWN[event.type] then
    OWN[event.type](self, event)
  else
    return false
  end
  screen.refresh()
  return true
end

---@param columns integer
---@return string[], boolean?
function View:draw(columns)
  local preview, activity = self.prose and self.prose:preview() or {}, self.activity
  if not term.capable then
    return preview
  elseif activity.state == "working" and moonlet.now() - activity.started < QUIET_SECONDS then
    return {}, true
  end
  local steps = activity:rows(columns)
  if self.thought then
    local rows = layout.wrap(layout.line(self.thought.recent), columns - 2)
    steps[#steps + 1] = paint("faint", glyphs.own("∴ ") .. rows[#rows])
  end
  local rows = preview[1] and lists.extend(screen.gap("text"), layout.last(preview, PREVIEW_ROWS)) or {}
  lists.extend(rows, steps[1] and lists.extend(preview[1] and { "" } or screen.gap("step"), steps) or {})
  return lists.extend(rows, { "", activity:summary() .. paint("faint", self.follower.help or "") }), true
end

---Shows the live rows from the first of the inputs and runs that overlap, until the last has ended.
---@param event table an `input` or a `run`
---@param proceed function
---@return moonlet.Outcome
function View:watch(event, proceed)
  if event.agent ~= self.follower.agent then
    return proceed(event)
  elseif self.watched == 0 then
    self.follower.streamed = nil
    self.activity.started, self.activity.state, self.activity.retry_at = moonlet.now(), "working", nil
    self.live_rows = screen.add({
      order = 1,
      draw = function(columns)
        return self:draw(columns)
      end,
    })
  end
  self.watched = self.watched + 1
  local _ <close> = moonlet.defer(function()
    self.watched = self.watched - 1
    if self.watched == 0 then
      local _ <close> = self.live_rows
      OWN.done(self)
      if moonlet.now() - self.activity.started >= LONG_RUN_SECONDS then
        screen.ring()
      end
    end
  end)
  return proceed(event)
end

---Runs the other `show` layers. The kernel would write their errors straight over the live rows.
---@param event table
---@param proceed function
function View:guard(event, proceed)
  local is_shown, problem = pcall(proceed, event)
  -- A script that shows results its own way must not leave their calls running.
  if event.type == "result" and event.call then
    self.activity:remove(event.call)
  end
  if not (is_shown or self.reported[tostring(problem)]) then
    self.reported[tostring(problem)] = true
    say(tostring(problem), "bad")
  end
end

---The time that the user takes to answer is not the call's.
---@param question table
function View:note_answer(question)
  local entry = question.call and self.activity:find(question.call)
  if entry then
    entry.started, entry.is_seen = moonlet.now(), question.preview ~= nil
  end
end

return View
