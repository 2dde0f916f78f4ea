-- `moonlet.process`: a child process as a stream.

local Stream = require("runtime.stream")
local command_folder = require("runtime.command_folder")
local copy = require("runtime.copy")
local display = require("runtime.display")
local errors = require("runtime.errors")
local native = require("native")
local operations = require("runtime.operations")
local paths = require("runtime.paths")
local tasks = require("runtime.tasks")

---A shell reports death by a signal as this plus the signal's number.
local SIGNAL_EXIT_BASE = 128

---@param self runtime.Stream
---@param timeout? number
---@return integer? code as a shell reports it
---@return string?
local function wait_for_exit(self, timeout)
  if not self.awaited then
    self.awaited = true
    tasks.listen(self.child:wait(), function(code, signal)
      self.exit_code = code or (SIGNAL_EXIT_BASE + (math.tointeger(signal) or 0))
      self.changed:notify()
    end)
  end
  self.changed:wait(function()
    return self.exit_code
  end, timeout)
  if not self.exit_code then
    return nil, "timeout"
  end
  return self.exit_code, nil
end

operations.define("process", "value", function(event)
  event.cwd = paths.resolve(event.cwd or ".")
  event.env = event.env or {}
  local started, why = native.spawn(event)
  if not started then
    return nil, why
  end
  local child, stream = started.child, Stream.new(started.stdout, started.stdin)
  stream.child = child
  stream.pid = child:id()
  stream.wait = wait_for_exit
  stream.stderr = started.stderr and Stream.new(started.stderr, nil)
  stream.on_close = function()
    child:stop()
    if stream.stderr then
      stream.stderr:close()
    end
  end
  if not event.detached then
    tasks.own(stream)
  end
  return stream
end)

---Whether it may start outside a workspace that is gone. A program such as git would act on whatever it found there,
---and a tool that doesn't name its call may have been judged for the workspace alone.
---@param options moonlet.ProcessOptions
---@return any
local function may_move(options)
  return not options.cwd
    and (options.call or options.may_move or options.command and not tasks.context().tool)
end

---@type string?
local last_note

---@param options moonlet.ProcessOptions
return function(options)
  errors.expect(options, "table", "the argument of process")
  if options.stdin and options.stdin ~= true and options.stdin ~= "pipe" then
    errors.misuse(
      'process: "stdin" is true or false; to give input, set it to true, then call write() and shutdown()'
    )
  end
  local event = copy(options)
  if options.command then
    errors.expect(options.command, "string", 'process: "command"')
    local shell = native.bash_process({ command = "" }, paths.known.workspace)
    -- Put in afterwards, since it may hold a path that is not UTF-8.
    shell.argv[#shell.argv] = options.command
    for name, value in pairs(options.env or {}) do
      shell.env[name] = value
    end
    event.argv, event.env = shell.argv, shell.env
    event.command = nil
  end
  errors.expect(event.argv, "table", 'process: "argv"')
  event.argv = copy(event.argv)
  event.env = copy(event.env or {})
  local folder = options.cwd or "."
  if may_move(options) then
    local chosen, refusal = command_folder.choose(options.call)
    if not chosen then
      return nil, refusal
    end
    -- A hook has no result in which to say so.
    local note = command_folder.note(chosen)
    if note and note ~= last_note then
      display.warn(note)
    end
    folder, last_note = chosen, note
  end
  event.cwd = paths.resolve(folder)
  return operations.call("process", event)
end
