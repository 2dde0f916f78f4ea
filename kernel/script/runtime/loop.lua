-- The loop. The log says what comes next (ask the model, run these calls, stop), and this does it.

local display = require("runtime.display")
local errors = require("runtime.errors")
local gate = require("runtime.gate")
local operations = require("runtime.operations")
local request = require("runtime.request")
local results = require("runtime.results")
local tasks = require("runtime.tasks")

local MAX_PARALLEL_CALLS = 16
local INTERRUPTED = "The call was interrupted, and may have partly run. It was not run again."
local NOT_STARTED = "The call did not run, because the run was interrupted."

---@param agent runtime.Agent
---@param call { id: string, name: string }
---@param result moonlet.Result
local function record(agent, call, result)
  local entry = { type = "result", id = call.id, name = call.name, text = result.text }
  entry.is_error, entry.images, entry.details = result.is_error and true, result.images, result.details
  local stored, problem = errors.try(agent.append, agent, entry)
  if not stored then
    record(agent, call, results.failure("The call ran, but its result can't be stored: " .. problem))
  end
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
      local outcome = running[index] and running[index].outcome
      local has_started = calls[index] and calls[index].has_started
      record_next(
        outcome and outcome[1] and outcome[2] or results.failure(has_started and INTERRUPTED or NOT_STARTED)
      )
    end
  end)

  for index, call in ipairs(logged) do
    local args = written[index].args or {}
    calls[index] = gate.prepare(agent, { id = call.id, name = call.name, args = args, error = call.error })
    local is_readonly = not calls[index].error and calls[index].access.readonly
    wait_until_recorded(is_readonly and index - MAX_PARALLEL_CALLS or index - 1)
    running[index] = tasks.spawn(function()
      return gate.pass(calls[index])
    end, { watched = true })
    wait_until_recorded(is_readonly and 0 or index)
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
    errors.expect(system or error(why, 0), "string", 'what a "prompt" layer returns')
    local listed = {}
    for _, tool in ipairs(agent:tools()) do
      if not tool.deferred then
        listed[#listed + 1] = { name = tool.name, description = tool.description, schema = tool.schema }
      end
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
  local parts = { event.text ~= "" and event.text or nil }
  table.move(event.attachments, 1, #event.attachments, #parts + 1, parts)
  return event.agent:run({ text = table.concat(parts, "\n\n"), images = event.images })
end)

return true
