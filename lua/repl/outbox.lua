-- Where a submitted line goes: into the run under way, into the queue, or back into the draft.

local history = require("repl.history")
local lists = require("std.lists")
local screen = require("front.terminal.screen")
local slash = require("front.slash")
local theme = require("front.terminal.theme")
local transcript = require("repl.transcript")

---These leave the conversation alone, so they need not wait for the run to end.
local AT_ONCE = lists.set("btw context cost help jobs output status tools verbose")
---The same goes for these, without an argument.
local AT_ONCE_IF_BARE = lists.set("pin todos")

local outbox = {}

---@param line string
---@return boolean
local function is_for_model(line)
  return not (slash.parse(line) or line:find("^!"))
end

---@param session repl.Session
---@param line string
local function steer(session, line)
  local message = { attachments = {}, images = {} }
  require("front.mentions").attach(session.agent, line, message)
  if not (session.worker or session.agent:is_running()) then
    return table.insert(session.queue, line)
  end
  local text = table.concat({ line, table.unpack(message.attachments) }, "\n\n")
  table.insert(session.steering, { line = line, text = text })
  session.agent:steer({ text = text, images = message.images[1] and message.images })
end

---In a task of its own, since it may wait, and keys must still be read.
---@param session repl.Session
---@param command moonlet.Command
---@param line string
local function run_beside(session, command, line)
  local task
  task = moonlet.spawn(function()
    local _ <close> = moonlet.defer(function()
      session.asides[task] = nil
      moonlet.term.interrupt()
    end)
    local result, why = command.run(select(2, slash.parse(line)) or "", session.agent)
    transcript.echo(line)
    transcript.result(result, why)
    if session.agent:is_running() then
      -- Or what the model says next would read as more of this.
      screen.print({ theme.paint("faint", "The run goes on.") })
    end
  end)
  session.asides[task] = line
end

---@param session repl.Session
---@param line string
---@param can_wait? boolean until the run has ended
function outbox.submit(session, line, can_wait)
  local name, text = slash.parse(line)
  local is_at_once = session:is_busy() and (AT_ONCE[name] or text == "" and AT_ONCE_IF_BARE[name])
  local command = is_at_once and slash.find(name or "")
  if command then
    run_beside(session, command, line)
  elseif session.agent:is_running() and not can_wait and is_for_model(line) then
    steer(session, line)
  elseif line:find("%S") then
    table.insert(session.queue, line)
  end
end

---@param session repl.Session
---@param can_wait? boolean
function outbox.submit_draft(session, can_wait)
  local line = session.draft:take()
  if line:find("%S") then
    history.add(line)
    -- A space keeps a line out of the history, and must not turn a command into a prompt.
    local trimmed = line:gsub("^ +", "")
    outbox.submit(session, is_for_model(trimmed) and line or trimmed, can_wait)
  end
end

---Messages join the draft. A command would become a part of that message, so it stays in the history.
---@param session repl.Session
local function give_back_queue(session)
  local messages, typing = {}, session.draft:take()
  for _, line in ipairs(session.queue) do
    if is_for_model(line) and is_for_model(typing) then
      messages[#messages + 1] = line
    else
      transcript.not_sent(line)
    end
  end
  messages[#messages + 1] = typing ~= "" and typing or nil
  session.draft:insert(table.concat(messages, "\n"))
  session.queue = {}
end

---What never reached the model is sent next; after a stop or a failure it goes back into the draft instead.
---@param session repl.Session
---@param outcome moonlet.Outcome
function outbox.recover_unsent(session, outcome)
  local lines = {}
  for index, sent in ipairs(session.steering) do
    lines[index] = sent.line
  end
  for _, message in ipairs(outcome.unsent or {}) do
    if message.source then
      session.agent:steer(message)
    end
  end
  session.queue, session.steering = lists.extend(lines, session.queue), {}
  if outcome.status ~= "done" and session.queue[1] and session.queue[1] ~= "/exit" then
    give_back_queue(session)
  end
end

return outbox
