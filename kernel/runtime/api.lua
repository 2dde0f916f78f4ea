-- The `moonlet` table: all that scripts see of the kernel. `docs/lua.md` is its manual.

local Agent = require("runtime.agent")
local display = require("runtime.display")
local errors = require("runtime.errors")
local loader = require("runtime.loader")
local native = require("native")
local operations = require("runtime.operations")
local registry = require("runtime.registry")
local results = require("runtime.results")
local settings = require("runtime.settings")
local tasks = require("runtime.tasks")

---@param kind string
---@param fields table<string, string>
---@return fun(definition: table): moonlet.Handle
local function definer(kind, fields)
  return function(definition)
    errors.expect_fields(definition, fields, kind)
    -- People type these names, in any language.
    if not definition.name:find("^[%w\128-\255_:.-]+$") then
      errors.misuse('the name "%s" may hold only letters, digits and "_:.-"', definition.name)
    end
    local run = definition.run
    definition.run = run
      and function(...)
        local ran, value, why = errors.try(run, ...)
        assert(ran, value)
        return results.of(run, value, why)
      end
    return registry.add(kind, definition.name, definition)
  end
end

---@param secret string|{ pattern: string, prefixes: string[] }
local function mask(secret)
  if type(secret) == "string" then
    native.add_secret(secret)
  else
    errors.expect_fields(secret, { pattern = "string", prefixes = "table" }, "mask")
    native.add_secret_pattern(secret.prefixes, secret.pattern)
  end
end

local json = {
  null = native.null,
  check = native.schema_check,
  unsupported = native.schema_unsupported,
  shape = native.schema_shape,
}

---@param value any
---@param options? { pretty?: boolean }
function json.encode(value, options)
  return native.json_encode(value, options and options.pretty)
end

---@param text string
---@param options? { lenient?: boolean }
function json.decode(text, options)
  errors.expect(text, "string", "JSON")
  return native.json_decode(text, options and options.lenient)
end

---@param list? table
function json.array(list)
  return setmetatable(list or {}, native.array_metatable)
end

local api = {
  version = native.version,
  os = native.os,
  paths = require("runtime.paths").known,
  settings = settings.values,
  store = {},
  arguments = {},

  tool = require("runtime.tools").define,
  command = definer("command", {
    name = "string",
    description = "string|nil",
    usage = "string|nil",
    group = "string|nil",
    aliases = "table|nil",
    complete = "function|nil",
    run = "function",
  }),
  agent_type = definer("agent_type", {
    name = "string",
    description = "string|nil",
    prompt = "string|function|nil",
    tools = "table|nil",
    model = "string|nil",
    mode = "string|nil",
    max_turns = "number|nil",
    isolation = "string|nil",
  }),
  setting = settings.declare,
  on = operations.on,
  list = function(kind)
    return kind == "layer" and operations.list_layers() or registry.list(kind)
  end,
  find = function(kind, name)
    local moved = kind == "script" and require("lua.old_names").new_file("lua/" .. name)
    return registry.find(kind, name)
      or moved and registry.find(kind, (moved:gsub("^lua/", "features/")))
      or nil
  end,
  load_scripts = require("runtime.scripts").load_folder,
  reload = loader.reload,
  trust = require("runtime.trust").check,
  _trust_so_far = require("runtime.trust").so_far,
  _read_pipe = function(file)
    return require("runtime.read_pipe")(file)
  end,

  agent = Agent.new,
  call = function(name, event, base)
    if name == "show" then
      return display.show(event)
    elseif name == "ask" and event and event.kind == "choice" then
      errors.expect(event.choices, "table", 'ask: "choices"')
    end
    return operations.call(name, event, base)
  end,

  spawn = function(fn, options)
    errors.expect(fn, "function", "what is spawned")
    errors.expect_fields(options or {}, { detached = "boolean|nil" }, "spawn")
    return tasks.spawn(fn, options)
  end,
  sleep = tasks.sleep,
  -- Loaded on first use, since most runs need none.
  channel = function()
    return require("runtime.channel")()
  end,
  defer = tasks.defer,

  process = require("runtime.process"),
  http = require("runtime.network").http,
  listen = require("runtime.network").listen,
  connect = require("runtime.network").connect,
  route = require("runtime.network").route,
  stdio = require("runtime.stdio").open,
  term = require("runtime.terminal"),
  fs = require("runtime.fs"),
  env = native.environment,

  json = json,
  regex = native.regex,
  hash = native.hash,
  random = native.random,
  now = native.now,
  mask = mask,
  text = {
    clip = native.clip,
    decode = native.decode,
    diff = native.diff,
    filter = native.output_filter,
    glob = native.glob,
    masked = native.masked,
    suggest = errors.suggestion,
    base64 = native.base64,
    from_base64 = native.from_base64,
    from_percent = native.from_percent,
    image = function(bytes)
      return require("runtime.image").load(bytes)
    end,
  },
}

for _, members in ipairs({
  api,
  api.fs,
  json,
  api.text,
  api.term,
  Agent,
  require("runtime.stream"),
  string,
  table,
}) do
  errors.know(members)
end

rawset(_G, "moonlet", api)
local exit = os.exit
-- A command or a front end may end the program. Anywhere else that would pass for success, with the work half done.
rawset(os, "exit", function(...)
  local context = tasks.context()
  if
    not native.owns_process
    or context.load
    or context.tool
    or context.agent and context.agent:is_running()
  then
    errors.misuse("os.exit can't be called while scripts load, in a tool or in a run; raise an error instead")
  end
  exit(...)
end)
-- All code that is not bundled comes through here, and may be the kind that never waits.
local compile = load
rawset(_G, "load", function(...)
  tasks.guard()
  return compile(...)
end)
rawset(_G, "print", display.print)
rawset(_G, "warn", display.warn)

return api
