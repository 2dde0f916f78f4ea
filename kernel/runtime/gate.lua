-- The one gate. Every call passes `tool`, then `permit`, then `execute`, and gets exactly one result.

local core_tools = require("runtime.core_tools")
local display = require("runtime.display")
local errors = require("runtime.errors")
local native = require("native")
local operations = require("runtime.operations")
local paths = require("runtime.paths")
local registry = require("runtime.registry")
local results = require("runtime.results")
local scopes = require("runtime.scopes")
local tasks = require("runtime.tasks")
local tools = require("runtime.tools")

local OUTPUT_LIMIT = 30000

local gate = {}

---Finds the call's tool among those of its agent, and checks the arguments.
---@param call moonlet.Call
---@return moonlet.Tool? tool
---@return string? problem
local function tool_for(call)
  -- --tools narrows what the model may call, and not what the user asks for. The field is not public.
  local available = call.is_users_own and registry.list("tool") or call.agent:tools()
  local names = {}
  for index, tool in ipairs(available) do
    if tool.name == call.name then
      local problem = tools.fit_arguments(tool, call)
      if problem then
        return nil, problem
      end
      return tool
    end
    names[index] = tool.name
  end
  local suggestion = errors.suggestion(tostring(call.name), names)
  local listing = names[1] and ". The tools are: " .. table.concat(names, ", ") or ". There are no tools."
  local help = suggestion ~= "" and suggestion or listing
  return nil, ('Unknown tool "%s"%s'):format(call.name, help)
end

operations.define("parse", "value", function(call)
  return call
end)

operations.define("permit", "verdict", function(call)
  if call.access.readonly then
    return "allow"
  end
  return { decision = "deny", reason = "no script allows tools that change things" }
end)

operations.define("execute", "result", function(call)
  local tool = assert(registry.find("tool", call.name), "an execute layer named an unknown tool")
  local context = tasks.context()
  local outer_tool = context.tool
  context.tool = tool
  local ran, value, why = errors.try(tool.run, call.args, call)
  context.tool = outer_tool
  if ran then
    ran, value, why = errors.try(results.of, tool.run, value, why)
  end
  if not ran then
    return nil, value
  elseif type(value) == "table" and not (value.text or value.images or value.is_error or value.details) then
    return native.json_encode(value)
  elseif value == nil and why == nil then
    return ""
  end
  return value, why
end)

operations.define("tool", "result", function()
  errors.misuse("a tool is called with agent:call(name, args)")
end)

---@param call moonlet.Call
---@param verdict moonlet.Verdict
---@param preview? table
---@return string? refusal
---@return boolean? unanswered
local function ask_for_approval(call, verdict, preview)
  local answer = operations.call("ask", {
    kind = "approval",
    agent = call.agent,
    call = call,
    verdict = verdict,
    preview = preview,
  })
  if answer.is_error then
    local need = verdict.reason and (" (%s)"):format(verdict.reason) or ""
    local way_out = verdict.hint or "Run moonlet in a terminal."
    return ("%s needs approval%s, and %s. %s"):format(call.name, need, answer.text, way_out), true
  elseif answer.text ~= "yes" and answer.text ~= "always" then
    return "The user refused this call" .. ((answer.reason or "") ~= "" and ": " .. answer.reason or ".")
  end
end

---@param call moonlet.Call
---@return string? refusal
local function authorize(call)
  local name, args = call.name, native.json_encode(call.args)
  local verdict = operations.call("permit", call)
  local refusal, unanswered
  if verdict.decision == "ask" then
    local preview, problem = core_tools.preview(call)
    -- Nobody is asked about a change that can't be made. Why it can't tells of the file, so that must be readable.
    if problem and not verdict.asks_to_read then
      return problem
    end
    refusal, unanswered = ask_for_approval(call, verdict, preview)
  elseif verdict.decision == "deny" then
    refusal = ("Permission denied: %s"):format(verdict.reason or "a rule forbids this call")
  end
  if call.name ~= name or native.json_encode(call.args) ~= args then
    refusal = 'Refused: the call changed while it was being judged. Rewrite calls in a "tool" layer.'
  end
  if refusal then
    scopes.deny({ tool = name, args = call.args, reason = refusal }, unanswered)
  end
  call.hidden = verdict.hidden
  return refusal
end

---Reads a call as the model wrote it. Afterwards it has either an `error` or an `access`.
---@param agent moonlet.Agent
---@param written { id: string, name: string, args: table, error?: string, nested?: boolean }
---@return moonlet.Call
function gate.prepare(agent, written)
  local call = written --[[@as moonlet.Call]]
  local id = call.id
  call.agent = agent
  local prepared, problem = errors.try(function()
    if call.error then
      return call.error
    end
    local parsed, why = operations.call("parse", call)
    if not parsed then
      return why
    end
    call.name, call.args = parsed.name, parsed.args or {}
    local tool, unfit = tool_for(call)
    if tool then
      call.access = tools.access(tool, call.args)
    end
    return unfit
  end)
  call.id, call.output_limit = id, OUTPUT_LIMIT
  call.error = problem
  if not prepared then
    call.error = "Refused, because a script failed: " .. problem
  end
  return call
end

---@param original moonlet.Call
---@return moonlet.Result
local function pass_layers(original)
  local has_run = false
  local passed, result = errors.try(operations.call, "tool", original, function(call)
    call.id, call.output_limit = original.id, call.output_limit or original.output_limit
    local tool, problem = tool_for(call)
    if not tool then
      return nil, problem
    end
    call.access = tools.access(tool, call.args)
    problem = authorize(call)
    if not (problem or call.access.readonly) then
      -- After a power cut the log must show that this call may have run.
      local agent = call.agent --[[@as runtime.Agent]]
      problem = select(2, agent.log:flush(true))
    end
    if problem then
      return nil, problem
    end
    has_run, original.has_started = true, true
    local _ <close> = tasks.defer(function()
      original.interrupted_text = call.interrupted_text
    end)
    return operations.call("execute", call)
  end)
  if passed then
    return result
  end
  local what = has_run and "The call may have already run, but a script failed"
    or "Refused, because a script failed"
  display.warn(result)
  return results.failure(("%s: %s"):format(what, result))
end

---@param call moonlet.Call from `prepare`
---@return moonlet.Result
function gate.pass(call)
  local started = native.clock()
  display.show({ type = "call", agent = call.agent, call = call })
  local result = call.error and results.failure(call.error) or pass_layers(call)
  -- A subagent's outcome keeps its reason apart from its text.
  local reason = result.text == "" and rawget(result, "error")
  result.text = native.masked(type(reason) == "string" and reason or result.text)
  if #result.text > call.output_limit then
    result.text = native.spill(paths.known.outputs, result.text, call.output_limit)
  end
  display.show({
    type = "result",
    agent = call.agent,
    call = call,
    result = result,
    seconds = native.clock() - started,
  })
  return result
end

return gate
