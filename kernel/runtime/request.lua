-- One model request: its budget, its layers and its accounts.

local display = require("runtime.display")
local native = require("native")
local operations = require("runtime.operations")
local results = require("runtime.results")
local scopes = require("runtime.scopes")

local DEFAULT_TIMEOUT = 300
local MAX_ERROR_BODY = 64 * 1024
local ERROR_BODY_TIMEOUT = 10
---Reading on to the end of a finished reply lets its connection be used again.
local DRAIN_TIMEOUT = 0.25
---For the usage, which may follow the finish reason.
local USAGE_TIMEOUT = 2

local request = {}

---@param event table
---@param response runtime.Stream
---@param decoder native.ReplyReader
---@param deadline number for the first event
---@return moonlet.Reply
local function read_reply(event, response, decoder, deadline)
  local progress = 0
  ---@type boolean?, boolean?
  local is_done, has_stopped
  while true do
    local chunk, why = nil, "timeout" ---@type string?, string?
    -- A server that floods us with pings always has a chunk ready.
    if native.clock() < deadline then
      chunk, why = response:read(nil, deadline - native.clock())
    end
    if why == "timeout" and not (is_done or has_stopped) then
      local name = progress == 0 and "first_byte_timeout" or "idle_timeout"
      return results.failure(
        ("the model sent nothing for %g s (%s)"):format(event.model[name] or DEFAULT_TIMEOUT, name),
        "transient"
      )
    elseif not chunk then
      local reply, failure = decoder:finish()
      if failure and why and why ~= "timeout" then
        failure.text = ("%s (%s)"):format(failure.text, why)
      end
      return reply or failure
    end
    local deltas, failure = decoder:feed(chunk)
    if not deltas then
      return failure
    end
    for _, delta in ipairs(event.quiet and {} or deltas) do
      delta.agent = event.agent
      display.show(delta)
    end
    local before = progress
    progress, is_done, has_stopped = decoder:progress()
    if progress > before then
      local patience = is_done and DRAIN_TIMEOUT or has_stopped and USAGE_TIMEOUT or event.model.idle_timeout
      deadline = native.clock() + (patience or DEFAULT_TIMEOUT)
    end
  end
end

operations.define("model", "result", function(event)
  if event.model.error then
    return results.failure(event.model.error, "usage")
  end
  local agent = event.agent --[[@as runtime.Agent]]
  local built, problem = native.build_request(agent.log, agent.id, event.model, event.system, event.extra)
  if not built then
    return results.failure(problem, "usage")
  end
  local outgoing = built.request
  local _ <close> = outgoing.body
  outgoing.agent, outgoing.model = agent, event.model
  outgoing.timeout = event.model.first_byte_timeout or DEFAULT_TIMEOUT
  local deadline = native.clock() + outgoing.timeout
  local response <close>, why, kind = operations.call("http", outgoing)
  if not response then
    return results.failure(why, kind or "invalid")
  elseif response.status // 100 ~= 2 then
    local patience = math.min(ERROR_BODY_TIMEOUT, outgoing.timeout, event.model.idle_timeout or math.huge)
    local body = response:read(MAX_ERROR_BODY, patience) or response:read(nil, 0)
    local failure = native.http_failure(response.status, response.headers.location, body or "")
    failure.server_error.headers = response.headers
    return failure
  end
  return read_reply(event, response, built.decoder, deadline)
end)

operations.define("choose", "value", function()
  return { name = "none", error = "no script chooses a model" }
end)

---@param agent runtime.Agent
---@param event table
---@return moonlet.Reply
local function ask_model(agent, event)
  local spent, why = scopes.take_turn()
  if not spent then
    return results.failure(why --[[@as string]], "limit")
  end
  event.agent, event.spent, event.model = agent, spent, event.model or agent:model()
  if not event.quiet then
    display.show({ type = "request", agent = agent, model = event.model })
  end
  local reply = operations.call("model", event)
  if reply.is_error and (reply.kind == "limit" or reply.kind == "usage") then
    scopes.return_turn()
  elseif not reply.is_error then
    reply.usage, reply.calls = reply.usage or scopes.no_usage(), reply.calls or {}
    scopes.spend(reply.usage)
    local ancestor = agent.options.parent
    while ancestor do
      ancestor:append({ type = "usage", usage = reply.usage, agent = agent.id })
      ancestor = ancestor.options.parent
    end
  end
  return reply
end

---The conversation's next reply, which is stored and shown.
---@param agent runtime.Agent
---@return moonlet.Reply
function request.next_reply(agent)
  agent.has_streamed = false
  local reply = ask_model(agent, {})
  if not reply.is_error then
    reply.type = "reply"
    agent:append(reply)
    -- A provider written in Lua need not stream.
    if reply.text ~= "" and not agent.has_streamed then
      display.show({ type = "text", agent = agent, text = reply.text })
    end
    display.show({ type = "reply", agent = agent, reply = reply })
  end
  return reply
end

---A request beside the conversation, of which only the cost is stored.
---@param agent runtime.Agent
---@param options moonlet.RequestOptions
---@return moonlet.Reply
function request.aside(agent, options)
  local extra = { { type = "user", text = options.text, images = options.images } }
  local reply =
    ask_model(agent, { extra = extra, system = options.system, model = options.model, quiet = true })
  if not reply.is_error then
    agent:append({ type = "usage", usage = reply.usage })
  end
  return reply
end

return request
