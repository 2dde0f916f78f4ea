-- The ways out of this process: children, HTTP, a listening socket, and standard input and output.

local Stream = require("runtime.stream")
local errors = require("runtime.errors")
local native = require("native")
local operations = require("runtime.operations")
local paths = require("runtime.paths")
local tasks = require("runtime.tasks")

local DEFAULT_HTTP_TIMEOUT = 60
---A shell reports death by a signal as this plus the signal's number.
local SIGNAL_EXIT_BASE = 128

local outside = {}

---@param stream runtime.Stream
---@param event { detached?: boolean }
---@return runtime.Stream
local function owned(stream, event)
  if not event.detached then
    tasks.own(stream)
  end
  return stream
end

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
  local child, input, output, error_output = native.spawn(event)
  if not child then
    local why = input
    return nil, why
  end
  local stream = Stream.new(output, input)
  stream.child = child
  stream.pid = child:id()
  stream.wait = wait_for_exit
  stream.stderr = error_output and Stream.new(error_output, nil)
  stream.on_close = function()
    child:stop()
    if stream.stderr then
      stream.stderr:close()
    end
  end
  return owned(stream, event)
end)

operations.define("http", "value", function(event)
  local timeout = event.timeout or DEFAULT_HTTP_TIMEOUT
  local body, status, headers = tasks.await(native.send(event), timeout)
  if not body then
    local why, is_permanent = status, headers == true
    if why == "timeout" then
      why = ("no response within %g s"):format(timeout)
    end
    return nil, why, not is_permanent and "transient" or nil
  end
  local response = Stream.new(body, nil)
  response.status, response.headers = status, headers
  return owned(response, event)
end)

---@param options table
---@return table
local function copy(options)
  local event = {}
  for key, value in pairs(options) do
    event[key] = value
  end
  return event
end

---@param options moonlet.ProcessOptions
function outside.process(options)
  errors.expect(options, "table", "the argument of process")
  local event = copy(options)
  if options.command then
    errors.expect(options.command, "string", 'process: "command"')
    local shell = native.bash_process({ command = options.command }, paths.known.workspace)
    for name, value in pairs(options.env or {}) do
      shell.env[name] = value
    end
    event.argv, event.env = shell.argv, shell.env
    event.command = nil
  end
  errors.expect(event.argv, "table", 'process: "argv"')
  event.argv = copy(event.argv)
  event.env = copy(event.env or {})
  event.cwd = paths.resolve(options.cwd or ".")
  return operations.call("process", event)
end

---@param options moonlet.HttpOptions
function outside.http(options)
  errors.expect(options, "table", "the argument of http")
  errors.expect(options.url, "string", 'http: "url"')
  local event = copy(options)
  event.method = options.method or (options.body and "POST" or "GET")
  event.headers = copy(options.headers or {})
  return operations.call("http", event)
end

---@param options? { port?: integer, detached?: boolean }
---@return table?, string?
function outside.listen(options)
  options = options or {}
  local port, socket = native.listen(options.port or 0)
  if not port then
    local why = socket
    return nil, why
  end
  local listener = { port = port }
  function listener.accept()
    if listener.closed then
      return nil, "closed"
    end
    local source, sink = tasks.await(socket:accept())
    if listener.closed then
      return nil, "closed"
    elseif not source then
      local why = sink
      return nil, why
    end
    return Stream.new(source, sink)
  end
  function listener.close()
    listener.closed = true
    socket:close()
  end
  return owned(setmetatable(listener, { __close = listener.close }), options)
end

---@type runtime.Stream?
local stdio

---@return runtime.Stream
function outside.stdio()
  stdio = stdio or Stream.new(native.stdin(), native.stdout())
  return stdio
end

---@param timeout number
function outside.flush_stdout(timeout)
  if stdio then
    stdio:flush(timeout)
  end
end

return outside
