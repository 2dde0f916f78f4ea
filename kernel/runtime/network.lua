-- `moonlet.http`, `moonlet.listen`, `moonlet.connect` and `moonlet.route`.

local Stream = require("runtime.stream")
local copy = require("runtime.copy")
local errors = require("runtime.errors")
local native = require("native")
local operations = require("runtime.operations")
local tasks = require("runtime.tasks")

local DEFAULT_HTTP_TIMEOUT = 60

local network = {}

operations.define("http", "value", function(event)
  local timeout = event.timeout or DEFAULT_HTTP_TIMEOUT
  local answer, why, is_permanent = tasks.await(native.send(event), timeout)
  if not answer then
    if why == "timeout" then
      why = ("no response within %g s"):format(timeout)
    end
    return nil, why, not is_permanent and "transient" or nil
  end
  local response = Stream.new(answer.body, nil)
  response.status, response.headers = answer.status, answer.headers
  if not event.detached then
    tasks.own(response)
  end
  return response
end)

---@param options moonlet.HttpOptions
function network.http(options)
  errors.expect(options, "table", "the argument of http")
  errors.expect(options.url, "string", 'http: "url"')
  if type(options.body) == "table" then
    errors.misuse('http: "body" must be a string; moonlet.json.encode makes one of a table')
  end
  local event = copy(options)
  event.method = options.method or (options.body and "POST" or "GET")
  event.headers = copy(options.headers or {})
  return operations.call("http", event)
end

---@param options? { port?: integer, isolated?: boolean, detached?: boolean }
---@return table?, string?
function network.listen(options)
  options = options or {}
  local socket, why = native.listen(options.port or 0, options.isolated)
  if not socket then
    return nil, why
  end
  local listener, changed = { port = socket:port() }, tasks.condition()
  ---A connection that comes after its `accept` was cancelled waits here for the next one.
  ---@type { stream?: runtime.Stream, why?: string }?, boolean?
  local arrived, is_accepting

  local function take_next()
    is_accepting = true
    tasks.listen(socket:accept(), function(ends, problem)
      is_accepting = false
      arrived = { stream = ends and Stream.new(ends.source, ends.sink), why = problem }
      if listener.closed then
        listener.close()
      end
      changed:notify()
    end)
  end
  function listener.accept()
    changed:wait(function()
      if not (arrived or listener.closed or is_accepting) then
        take_next()
      end
      return arrived or listener.closed
    end)
    local taken = arrived or { why = "closed" }
    arrived = nil
    return taken.stream, taken.why
  end
  function listener.close()
    if arrived and arrived.stream then
      arrived.stream:close()
    end
    listener.closed, arrived = true, nil
    socket:close()
    changed:notify()
  end
  if not options.detached then
    tasks.own(listener)
  end
  setmetatable(listener, { __close = listener.close })
  return listener
end

---@param options { host: string, port: integer, isolated?: boolean }
---@return runtime.Stream?, string?
function network.connect(options)
  errors.expect_fields(options, { host = "string", port = "number", isolated = "boolean|nil" }, "connect")
  local ends, why = tasks.await(native.connect(options.host, options.port, options.isolated))
  return ends and Stream.new(ends.source, ends.sink), why
end

---@param url string
---@return moonlet.Route?, string?
function network.route(url)
  errors.expect(url, "string", "the argument of route")
  return tasks.await(native.route(url))
end

return network
