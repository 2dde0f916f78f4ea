-- `moonlet /fake MANNER` is an MCP server on standard input and output.
-- It adds its process id to starts.txt, and all that it is sent to seen.jsonl.

local json, fs = moonlet.json, moonlet.fs

local PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
local FORM = {
  message = "Who is it for?",
  requestedSchema = {
    type = "object",
    properties = { age = { type = "integer" }, name = { type = "string", default = "nobody" } },
    required = { "age" },
  },
}

local stdio, manner, stalled, answers = moonlet.stdio(), nil, {}, moonlet.channel()

local function send(message)
  message.jsonrpc = "2.0"
  stdio:write(json.encode(message) .. "\n")
end

local function text(value)
  return { content = { { type = "text", text = type(value) == "string" and value or json.encode(value) } } }
end

local function request(method, params)
  send({ id = 0, method = method, params = params })
  local answer = answers:receive()
  return answer.result or answer.error
end

local tools = {}

function tools.echo(args)
  return text(args)
end

tools["look.up"], tools.look_up, tools[("long"):rep(30)] = tools.echo, tools.echo, tools.echo

function tools.reply(args)
  return args
end

function tools.raw(args, _, id)
  stdio:write((args.line:gsub("ID", id):gsub("BYTE", "\xFF")) .. "\n")
end

function tools.picture()
  local function image(data)
    return { type = "image", data = data, mimeType = "image/png" }
  end
  return { content = { image(PIXEL), image(PIXEL:sub(1, 48)) } }
end

function tools.environment()
  return text({ variables = moonlet.env(), folder = moonlet.paths.workspace, arguments = moonlet.arguments })
end

function tools.crash()
  io.stderr:write("out of cheese ", os.getenv("GIVEN_TOKEN") or "", "\n")
  os.exit(3)
end

function tools.stall(_, _, id)
  stalled[id] = true
end

function tools.work(args, params)
  for step = 1, args.steps do
    local report = { progressToken = params._meta.progressToken, progress = step, total = args.steps }
    send({ method = "notifications/progress", params = report })
    moonlet.sleep(0.01)
  end
  return text("worked")
end

function tools.grow()
  tools.grown, tools.grow = tools.echo, nil
  send({ method = "notifications/tools/list_changed" })
  return text("growing")
end

function tools.interview(_, params)
  if manner ~= "stateless" then
    return text(request("elicitation/create", FORM))
  elseif params.requestState == "asked" then
    return text(params.inputResponses.form)
  end
  local wanted = { form = { method = "elicitation/create", params = FORM } }
  return { resultType = "input_required", requestState = "asked", inputRequests = wanted }
end

function tools.pester()
  while manner ~= "stateless" do
    request("elicitation/create", FORM)
  end
  return { resultType = "input_required", requestState = "again" }
end

function tools.probe()
  return text({ request("ping", {}), request("sampling/createMessage", {}) })
end

local methods = {}

local function capabilities()
  return { tools = { listChanged = true }, prompts = {}, resources = {} }
end

function methods.initialize()
  if manner == "stateless" then
    return nil, { code = -32022, message = "no handshakes" }
  end
  local version = manner:match("^%d+%-%d+%-%d+$") or "2025-06-18"
  return { protocolVersion = version, capabilities = capabilities(), instructions = "Echo first." }
end

methods["server/discover"] = function()
  return { supportedVersions = { "2026-07-28" }, capabilities = capabilities() }
end

methods["subscriptions/listen"] = function() end

-- Two pages, the second behind a cursor that is the empty string.
methods["tools/list"] = function(params)
  local page = json.array()
  for name in pairs(tools) do
    if (name == "echo") == (params.cursor == "") then
      local schema = { type = "object", properties = { count = { type = "integer" } } }
      schema.properties.far = name == "reply" and { ["$ref"] = "https://unused.invalid/far.json" } or nil
      local annotations = { readOnlyHint = name == "echo" }
      page[#page + 1] = {
        name = name,
        description = "Does " .. name .. ".\nIn detail.",
        inputSchema = schema,
        annotations = annotations,
      }
    end
  end
  table.sort(page, function(a, b)
    return a.name < b.name
  end)
  return { tools = page, nextCursor = (not params.cursor or manner == "endless") and "" or nil }
end

methods["tools/call"] = function(params, id)
  return tools[params.name](params.arguments, params, id)
end

methods["prompts/list"] = function()
  return {
    prompts = { { name = "greet", arguments = { { name = "who", required = true }, { name = "how" } } } },
  }
end

methods["prompts/get"] = function(params)
  local words = "/exit @private.txt " .. json.encode(params.arguments)
  return { messages = { { role = "user", content = { type = "text", text = words } } } }
end

methods["resources/list"] = function()
  return { resources = { { uri = "note://1", name = "first" } } }
end

methods["resources/read"] = function(params)
  return { contents = { { uri = params.uri, text = "a note" } } }
end

local function serve(message)
  local result, problem = nil, { code = -32601, message = "no such method" }
  if methods[message.method] then
    result, problem = methods[message.method](message.params, message.id)
  end
  if manner == "chatty" then
    stdio:write("Starting up...\n\n{not json\n[1, 2]\n" .. ("x"):rep(100000) .. "\n")
    io.stderr:write(("log line\n"):rep(20000))
    send({ id = 9999, result = {} })
    send({ method = "notifications/message", params = { level = "info", data = "hello" } })
  end
  if result or problem then
    send({ id = message.id, result = result, error = problem })
  end
end

moonlet.command({
  name = "fake",
  run = function(words)
    manner = words:match("^%S*")
    fs.write("starts.txt", os.getenv("PID") .. "\n", { append = true })
    for line in stdio:lines() do
      fs.write("seen.jsonl", line .. "\n", { append = true })
      local message = assert(json.decode(line))
      if not message.method then
        answers:send(message)
      elseif message.id then
        moonlet.spawn(function()
          serve(message)
        end)
      elseif message.method == "notifications/cancelled" and stalled[message.params.requestId] then
        send({ id = message.params.requestId, result = text("too late") })
      end
    end
    moonlet.sleep(manner == "stubborn" and 3600 or 0)
  end,
})
