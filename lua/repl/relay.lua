-- Lends the keyboard and the screen to a program that has a terminal of its own, and records what it prints.

local focus = require("front.terminal.focus")
local screen = require("front.terminal.screen")

local term = moonlet.term

---Most commands are done sooner, and what is typed meanwhile can go straight to the draft.
local TYPED_AHEAD_SECONDS = 0.15
---Output is gathered while it flows, since a secret can be masked only if it is seen whole.
local GATHER_SECONDS, GATHER_BYTES = 0.005, 64 * 1024
---What a command left running may hold its terminal open.
local DRAIN_SECONDS = 0.1
local FULL_SCREEN = "\27%[%?1?0?4[79]([hl])"
---Ends mouse reports, the keypad's modes and a scroll region, and keeps the cursor's place.
local RESET_MODES = "\27[?1000;1002;1003;1006;1l\27>\0277\27[r\0278"
---Ctrl-\ three times. Ctrl-C won't do, since people press that again and again in an editor.
local WAY_OUT, IMPATIENCE = "\28\28\28", "\3\3\3"
local HINT = "\r\n[If it won't end, press Ctrl-\\ three times.]\r\n"
---Runs the program, and then prints a mark and the keys that it has left unread.
local WRAPPER = [[
mark=$1; shift; trap : INT QUIT; "$@"; code=$?; trap '' TTIN TTOU
stty -icanon -echo min 0 time 0 2>/dev/null && printf %s "$mark" && cat 2>/dev/null; exit $code]]

---@class repl.Relay
---@field process moonlet.Process
---@field recording jobs.Output
---@field mark string
---@field unread? string what followed the mark
---@field is_full_screen? boolean
local Relay = {}
Relay.__index = Relay

---What an editor or a pager paints is not recorded, since it is for the user alone.
---@param bytes string
function Relay:show(bytes)
  local at = not self.unread and bytes:find(self.mark, 1, true)
  if at or self.unread then
    self.unread = at and bytes:sub(at + #self.mark) or self.unread .. bytes
    bytes = at and bytes:sub(1, at - 1) or ""
  end
  term.write(moonlet.text.masked(bytes))
  local from = 1
  for before, switch, after in bytes:gmatch("()" .. FULL_SCREEN .. "()") do
    self.recording:add(self.is_full_screen and "" or bytes:sub(from, before - 1))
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
      self:show(whole)
      bytes = #whole < #bytes and bytes:sub(#whole + 1) or self.process:read()
    end
  end
end

function Relay:pass_keys()
  moonlet.sleep(TYPED_AHEAD_SECONDS)
  local latest = ""
  repeat
    local name, bytes = term.key()
    if name and bytes then
      self.process:write(bytes)
      latest = (latest .. bytes):sub(-#WAY_OUT)
      term.write(latest == IMPATIENCE and not self.is_full_screen and HINT or "")
    end
  until latest == WAY_OUT or not name and bytes == "closed"
  self.process:close()
end

---Leaves the screen ready for the next row, even after a program that was killed.
---@param code integer
function Relay:tidy_up(code)
  term.write(self.is_full_screen and "\27[?1049l" or "")
  term.write((code ~= 0 and RESET_MODES or "") .. "\27[0m")
  term.write(self.recording:mark().unfinished ~= "" and "\r\n" or "")
  -- It is not sent, since it may have been meant for the program, and may even be a password.
  local typed =
    moonlet.text.filter()((self.unread or "") .. "\n"):gsub("[\0-\8\11-\31\127]", ""):gsub("\n+$", "")
  if typed:find("%S") then
    require("std.ui").draft(moonlet.text.decode(typed) or "")
  end
end

---@return integer code
function Relay:run()
  screen.part()
  local _ <close> = moonlet.defer(function()
    screen.lend(nil)
  end)
  local _ <close> = focus.take(true)
  screen.lend("program")
  term.raw("transparent")
  local keys <close> = moonlet.spawn(function()
    self:pass_keys()
  end)
  local output <close> = moonlet.spawn(function()
    self:pass_output()
  end)
  local code = assert(self.process:wait())
  keys:cancel()
  repeat
    local size = self.recording.size
    output:wait(DRAIN_SECONDS)
  until self.recording.size == size
  self:tidy_up(code)
  self.recording:add(nil)
  return code
end

---@param options moonlet.ProcessOptions
---@param start fun(options: moonlet.ProcessOptions): moonlet.Process?, string?
---@return integer? code
---@return jobs.Output|string recording or why it did not start
return function(options, start)
  local mark = moonlet.random(8)
  options.argv, options.pty = { "sh", "-c", WRAPPER, "sh", mark, table.unpack(options.argv) }, { term.size() }
  local process <close>, why = start(options)
  if not process then
    return nil, tostring(why)
  end
  local relay = { process = process, mark = mark, recording = require("jobs.api").new_recording() }
  return setmetatable(relay, Relay):run(), relay.recording
end
