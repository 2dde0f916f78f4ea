-- The agent object: a session's log, and the ways to act on it.

local display = require("runtime.display")
local errors = require("runtime.errors")
local gate = require("runtime.gate")
local native = require("native")
local operations = require("runtime.operations")
local paths = require("runtime.paths")
local registry = require("runtime.registry")
local request = require("runtime.request")
local results = require("runtime.results")
local scopes = require("runtime.scopes")
local settings = require("runtime.settings")
local supervisor = require("runtime.supervisor")
require("runtime.loop")

local OPTIONS = {
  parent = "table|nil",
  name = "string|nil",
  prompt = "string|nil",
  tools = "table|nil",
  model = "string|nil",
  mode = "string|nil",
  max_turns = "number|nil",
  resume = "string|nil",
  store = "boolean|nil",
}
local FILTER = { after = "number|nil", last = "number|nil", brief = "boolean|nil" }
local MIN_KEY_LENGTH = 8
local MAX_PLACEHOLDER_LENGTH = 15

---For the bundled features, and no part of the public API.
---@class moonlet.Agent
---@field _note_denial fun(self: moonlet.Agent, denial: table, is_unanswered?: boolean)

---@class runtime.Agent: moonlet.Agent
---@field log native.Log
---@field activities { input?: runtime.Activity, run?: runtime.Activity }
---@field steering moonlet.Message[]
---@field has_streamed? boolean whether the reply under way has been shown
local Agent = {}
Agent.__index = Agent

---@param options? moonlet.AgentOptions
---@return runtime.Agent? agent
---@return string? why
function Agent.new(options)
  options = options or {}
  errors.expect_fields(options, OPTIONS, "agent")
  local parent = options.parent
  local path = options.resume and paths.resolve(options.resume)
  local id = path and path:match("([^/]*)%.jsonl$") or native.random(6)
  local header = { id = id, cwd = paths.known.workspace, parent = parent and parent.id, name = options.name }
  local parent_is_unstored = parent and not parent.path
  local is_stored = not (options.store == false or settings.values.no_session or parent_is_unstored)

  local log, reports
  if path then
    log, reports = native.open_log(path, header)
    if not log then
      return nil, reports[1]
    end
  else
    local folder = paths.known.sessions
    if parent and parent.path then
      folder = parent.path:gsub("%.jsonl$", "")
    end
    path = ("%s/%s.jsonl"):format(folder, id)
    log = native.create_log(is_stored and path or nil, header)
    reports = {}
  end
  if not is_stored then
    log:close()
  end
  for _, report in ipairs(reports) do
    display.warn(report)
  end
  local agent = {
    id = id,
    path = is_stored and path or nil,
    options = options,
    log = log,
    activities = {},
    steering = {},
  }
  operations.call("agent.new", { agent = setmetatable(agent, Agent) })
  return agent, nil
end

operations.define("open", "value", function()
  return Agent.new()
end)

---@param message string|moonlet.Message
---@return table
local function to_event(message)
  errors.expect(message, "string|table", "a message")
  if type(message) == "string" then
    return { text = message }
  end
  return {
    text = message.text,
    images = message.images,
    source = message.source,
    attachments = message.attachments,
    schema = message.schema,
  }
end

---@param self runtime.Agent
---@param operation "input"|"run"
---@param event table
---@return moonlet.Outcome
local function start(self, operation, event)
  if self.activities.run then
    return results.outcome(nil, "the agent is already running; steer it, or wait")
  end
  event.agent = self
  local outcome = supervisor.supervise(operation, event)
  if not self.activities.input and self.steering[1] then
    outcome.unsent = self.steering
    self.steering = {}
  end
  return outcome
end

function Agent:input(message)
  local event = to_event(message)
  event.text = event.text or ""
  event.attachments = event.attachments or {}
  event.images = event.images or {}
  return start(self, "input", event)
end

function Agent:run(message)
  return start(self, "run", to_event(message or {}))
end

function Agent:steer(message)
  local event = to_event(message)
  errors.expect(event.text, "string", "a message's text")
  self.steering[#self.steering + 1] = event
end

function Agent:cancel(options)
  errors.expect_fields(options or {}, { status = "string|nil", reason = "string|nil" }, "cancel")
  return supervisor.cancel(self, options or {})
end

function Agent:is_running()
  return self.activities.run ~= nil
end

function Agent:call(name, args)
  errors.expect(name, "string", "a tool's name")
  errors.expect(args, "table|nil", "a call's arguments")
  local call = { id = "nested_" .. native.random(4), name = name, args = args or {}, nested = true }
  return gate.pass(gate.prepare(self, call))
end

function Agent:request(options)
  errors.expect_fields(
    options,
    { text = "string", images = "table|nil", system = "string|nil", model = "table|nil" },
    "request"
  )
  return request.aside(self, options)
end

---The placeholders that local servers take are ordinary words, and masking them would mangle files.
---@param key string
---@return boolean
local function is_real_key(key)
  if #key < MIN_KEY_LENGTH then
    return false
  end
  return #key > MAX_PLACEHOLDER_LENGTH or key:find("%d") ~= nil or key:find("^sk%-") ~= nil
end

function Agent:model(name)
  local model, why = operations.call("choose", { agent = self, name = name })
  model = model or { name = name or "none", error = why }
  if model.api_key and is_real_key(model.api_key) then
    native.add_secret(model.api_key)
  end
  return model
end

---The last pattern that matches decides, and one that begins with "!" excludes.
---@param patterns string[]
---@param name string
---@return boolean
local function is_selected(patterns, name)
  local selected = false
  for _, pattern in ipairs(patterns) do
    local negation, glob = pattern:match("^(!?)(.*)$")
    -- A patch does the work of both writers, so it is no way round leaving one out.
    local is_implied = name == "apply_patch" and (pattern == "!edit_file" or pattern == "!write_file")
    if is_implied or native.glob(glob, name) then
      selected = negation == ""
    end
  end
  return selected
end

function Agent:tools()
  if not self.options.tools then
    return registry.list("tool")
  end
  local allowed = {}
  for _, tool in ipairs(registry.list("tool")) do
    if is_selected(self.options.tools, tool.name) then
      allowed[#allowed + 1] = tool
    end
  end
  return allowed
end

---A line that can't be written now is kept, and the loop stops on that failure before its next step.
function Agent:append(entry)
  errors.expect(entry, "table", "an entry")
  if entry.type == "rewind" and self:is_running() and self.log:next() == "run" then
    errors.misuse("append: a rewind would part the calls under way from their results; rewind between runs")
  end
  local seq, why = self.log:append(entry)
  if not seq then
    errors.misuse("append: %s", why)
  end
  self.log:flush()
  return seq
end

function Agent:entries(filter)
  errors.expect_fields(filter or {}, FILTER, "entries")
  return self.log:messages(filter or {})
end

---For a call that another process has refused while it worked for this agent.
function Agent._note_denial(_, denial, is_unanswered)
  scopes.deny(denial, is_unanswered)
end

function Agent:prompt(options)
  return self.log:prompt(options and options.brief)
end

function Agent:state(key)
  return self.log:state(key)
end

function Agent:usage()
  return self.log:usage() or scopes.no_usage()
end

function Agent:close()
  self.log:flush()
  self.log:close()
end

for name, method in pairs(Agent) do
  if name ~= "new" and name ~= "__index" then
    Agent[name] = function(self, ...)
      if type(self) ~= "table" or not self.log then
        errors.misuse("%s is a method: write agent:%s(...), with a colon", name, name)
      end
      return method(self, ...)
    end
  end
end
Agent.__close = Agent.close

return Agent
