-- The loop. The log says what comes next (ask the model, run these calls, stop), and this does it.

local display = require("runtime.display")
local errors = require("runtime.errors")
local gate = require("runtime.gate")
local native = require("native")
local operations = require("runtime.operations")
local request = require("runtime.request")
local results = require("runtime.results")
local tasks = require("runtime.tasks")

local MAX_PARALLEL_CALLS = 16
local INTERRUPTED = native.interrupted_text
local NOT_STARTED = "The call did not run, because the run was interrupted."

---@param agent runtime.Agent
---@param call { id: string, name: string }
---@param result moonlet.Result
local function record(agent, call, result)
  local entry = { type = "result", id = call.id, name = call.name, text = result.text }
  entry.is_error = result.is_error and true
  entry.images = result.images
  entry.details = result.details
  local stored, problem = errors.try(agent.append, agent, entry)
  if not stored then
    local text = "The call ran, but its result can't be stored: " .. problem
    agent:append({ type = "result", id = call.id, name = call.name, text = text, is_error = true })
  end
end

---What to record for a call whose run was stopped.
---@param call? moonlet.Call
---@param task? runtime.Task
---@return moonlet.Result
local function result_so_far(call, task)
  if task and task.outcome then
    local has_returned, result = task.outcome[1], task.outcome[2]
    if has_returned and result then
      return result
    end
  end
  if not (call and call.has_started) then
    return results.failure(NOT_STARTED)
  end
  return results.failure(call.interrupted_text or INTERRUPTED)
end

---Adjacent read-only calls run together, a changing call runs alone, and results keep call order.
---@param agent runtime.Agent
---@param logged { id: string, name: string, error?: string }[]
---@param written { args?: table }[] the same calls from the reply: the log's copy has secrets masked
local function run_calls(agent, logged, written)
  ---@type moonlet.Call[], runtime.Task[]
  local calls, running = {}, {}
  local recorded = 0
  local function record_next(result)
    recorded = recorded + 1
    record(agent, logged[recorded], result)
  end
  local function wait_until_recorded(count)
    while recorded < count do
      record_next(results.result(running[recorded + 1]:wait()))
    end
  end
  local _ <close> = tasks.defer(function()
    for index = recorded + 1, #logged do
      record_next(result_so_far(calls[index], running[index]))
    end
  end)

  for index, call in ipairs(logged) do
    local args = written[index].args or {}
    calls[index] = gate.prepare(agent, { id = call.id, name = call.name, args = args, error = call.error })
    local is_readonly = not calls[index].error and calls[index].access.readonly
    local at_once = is_readonly and MAX_PARALLEL_CALLS or 1
    wait_until_recorded(index - at_once)
    running[index] = tasks.spawn(function()
      return gate.pass(calls[index])
    end, { watched = true })
    if not is_readonly then
      wait_until_recorded(index)
    end
  end
  wait_until_recorded(#logged)
end

---Answers the calls that a crash left open, and writes the system prompt and the tool list, once.
---@param agent runtime.Agent
local function make_ready(agent)
  local _, unanswered = agent.log:next()
  for _, call in ipairs(unanswered or {}) do
    record(agent, call, results.failure(INTERRUPTED))
  end
  if not agent.log:has_prompt() then
    local system, why = operations.call("prompt", { agent = agent })
    if not system then
      error(why, 0)
    end
    errors.expect(system, "string", 'what a "prompt" layer returns')
    local listed = {}
    for index, tool in ipairs(operations.call("declare", { agent = agent })) do
      listed[index] = { name = tool.name, description = tool.description, schema = tool.schema }
    end
    agent:append({ type = "prompt", system = system, tools = listed })
  end
end

---@param agent runtime.Agent
local function deliver_steering(agent)
  while agent.steering[1] do
    local message = table.remove(agent.steering, 1)
    agent:append({ type = "user", text = message.text, images = message.images, source = message.source })
    display.show({ type = "steer", agent = agent, text = message.text, source = message.source })
  end
end

---@param reply moonlet.Reply
---@return table
local function conclusion(reply)
  if reply.stop == "length" then
    return {
      text = reply.text,
      status = "limit",
      error = "the reply was cut short by the model's output limit",
    }
  elseif reply.stop == "refusal" then
    return { text = reply.text, status = "failed", error = "the model declined to answer" }
  end
  return { text = reply.text }
end

operations.define("prompt", "value", function(event)
  return event.agent.options.prompt or ""
end)

operations.define("declare", "value", function(event)
  local declared = {}
  for _, tool in ipairs(event.agent:tools()) do
    if not tool.deferred then
      table.insert(declared, tool)
    end
  end
  return declared
end)

operations.define("run", "outcome", function(event)
  local agent = event.agent --[[@as runtime.Agent]]
  make_ready(agent)
  if event.text then
    agent:append({ type = "user", text = event.text, images = event.images, source = event.source })
  end
  ---@type moonlet.Reply
  local reply = { text = "" }
  while true do
    deliver_steering(agent)
    local saved, why = agent.log:flush()
    local step, calls = agent.log:next()
    if not saved then
      return nil, why
    elseif step == "stop" then
      return conclusion(reply)
    elseif step == "run" then
      run_calls(agent, calls, reply.calls or calls)
    else
      reply = request.next_reply(agent)
      if reply.is_error then
        return reply
      end
    end
  end
end)

operations.define("input", "outcome", function(event)
  local parts = {}
  if event.text ~= "" then
    parts[1] = event.text
  end
  table.move(event.attachments, 1, #event.attachments, #parts + 1, parts)
  return event.agent:run({ text = table.concat(parts, "\n\n"), images = event.images })
end)

return true
