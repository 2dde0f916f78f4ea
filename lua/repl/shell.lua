-- `!command` with the keyboard and the screen. It runs on a terminal of its own, which is relayed, so that the
-- sandbox can hold it and the model still gets its output.

local focus = require("front.terminal.focus")
local screen = require("front.terminal.screen")

local term = moonlet.term

---Most commands are done sooner, and what is typed meanwhile is meant for the draft.
local TYPED_AHEAD_SECONDS = 0.15
---Output is gathered while it flows, since a secret can be masked only if it is seen whole.
local GATHER_SECONDS, GATHER_BYTES = 0.005, 64 * 1024
---What a command left running may hold its terminal open.
local DRAIN_SECONDS = 0.1
---The bash tool sets these for a command that nobody attends. Its pagers for `git log` and the like stay off.
local USERS_OWN =
  "TERM NO_COLOR MANPAGER EDITOR VISUAL GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_TERMINAL_PROMPT DEBIAN_FRONTEND"
---So much of the output's end tells where it ends in the result.
local MATCHED_BYTES = 200
local REPLAY = 'cat "$1" 2>/dev/null; rm -f "$1"; exit "$2"'
local FULL_SCREEN = "\27%[%?1?0?4[79]([hl])"

---@class repl.Relay
---@field process moonlet.Process
---@field recording jobs.Output
---@field typed string since the last Enter
---@field is_full_screen? boolean
local Relay = {}
Relay.__index = Relay

---What an editor or a pager paints is for the user alone.
---@param bytes string
function Relay:record(bytes)
  local from = 1
  for at, switch, after in bytes:gmatch("()" .. FULL_SCREEN .. "()") do
    self.recording:add(self.is_full_screen and "" or bytes:sub(from, at - 1))
    self.is_full_screen, from = switch == "h", after
  end
  self.recording:add(self.is_full_screen and "" or bytes:sub(from))
end

function Relay:pass_output()
  local bytes = self.process:read()
  while bytes do
    local more = self.process:read(nil, GATHER_SECONDS)
    bytes = bytes .. (more or "")
    if not more or #bytes >= GATHER_BYTES then
      local whole = more and bytes:match("^.*\n") or bytes
      term.write(moonlet.text.masked(whole))
      self:record(whole)
      bytes = #whole < #bytes and bytes:sub(#whole + 1) or self.process:read()
    end
  end
end

function Relay:pass_keys()
  moonlet.sleep(TYPED_AHEAD_SECONDS)
  repeat
    local name, bytes = term.key()
    if name and bytes then
      self.process:write(bytes)
      self.typed = (self.typed .. bytes):match("[^%c]*$")
    end
  until not name and bytes == "closed"
end

---Leaves the screen ready for the next row, even after a program that was killed.
function Relay:tidy_up()
  local last_row = self.recording:mark().unfinished
  term.write((self.is_full_screen and "\27[?1049l" or "") .. "\27[0m" .. (last_row ~= "" and "\r\n" or ""))
  -- Only its echo shows, so the program never read it.
  if self.typed ~= "" and last_row:sub(-#self.typed) == self.typed then
    require("std.ui").draft(self.typed)
  end
end

---@param process moonlet.Process
---@return integer code
---@return jobs.Output recording
local function relay(process)
  local self =
    setmetatable({ process = process, recording = require("jobs.api").new_recording(), typed = "" }, Relay)
  screen.part()
  local _ <close> = moonlet.defer(function()
    screen.lend(nil)
  end)
  local _ <close> = focus.take(true)
  screen.lend("program")
  term.raw("transparent")
  local _ <close> = moonlet.spawn(function()
    self:pass_keys()
  end)
  local output <close> = moonlet.spawn(function()
    self:pass_output()
  end)
  local code = assert(process:wait())
  repeat
    local size = self.recording.size
    output:wait(DRAIN_SECONDS)
  until self.recording.size == size
  self:tidy_up()
  self.recording:add(nil)
  return code, self.recording
end

---@param text string the tool's result
---@param shown string the end of what the program printed
---@return string notes what the tool and its layers have added, but for the exit code
local function notes_in(text, shown)
  local from_end = shown == "" and #text + 1 or text:reverse():find(shown:reverse(), 1, true) or 1
  local notes = text:sub(#text - from_end + 2):gsub("%[[%a. ]*Exit code %d+%.%]", "")
  return notes:match("^%s*(.-)%s*$")
end

---@param agent moonlet.Agent
---@param line string
---@return moonlet.Outcome outcome without the text that is on the screen already
return function(agent, line)
  local command, shown = line:match("^!%s*(.*)"), nil
  -- What it leaves running with & would end with its terminal.
  if not term.capable or (command .. " "):find("[^&<>|]&[^&>]") then
    return agent:input(line)
  end
  local _ <close> = moonlet.on("process", function(event, proceed)
    local call = event.call
    if not (call and call.nested and call.agent == agent and call.args.command == command) or event.stdin then
      return proceed(event)
    end
    event.pty = { term.size() }
    for name in USERS_OWN:gmatch("%S+") do
      event.env[name] = os.getenv(name) or false
    end
    local process <close>, why = proceed(event)
    if not process then
      return nil, why
    end
    local code, recording = relay(process)
    shown = recording.tail:sub(-MATCHED_BYTES)
    -- The tool gets a stand-in that prints the recording, and makes its result from that as from any command.
    return moonlet.process({ argv = { "sh", "-c", REPLAY, "sh", recording.path, tostring(code) }, cwd = "/" })
  end, { order = "outer" })
  local outcome = agent:input(line)
  outcome.text = shown and notes_in(outcome.text, shown) or outcome.text
  return outcome
end
