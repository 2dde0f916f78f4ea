-- A request to a server, with all that comes before its answer: progress, questions, and the time limits.

local revisions = require("mcp.revisions")
local rpc = require("std.rpc")

local START_SECONDS, SILENT_SECONDS = 30, 60
---Progress keeps a request alive, but only for this many times its timeout.
local MAX_EXTENSION = 20
local MAX_QUESTIONS = 10
local TOO_MANY_QUESTIONS = { message = ("it still wanted input after %d rounds"):format(MAX_QUESTIONS) }

---@class mcp.RequestOptions
---@field headers? table<string, string|false>
---@field on_progress? fun(params: table)
---@field is_listing? boolean it has the time limit of a start, and the server may ask nothing

---What reaches a request that is under way. It is handled in the requester's task, and so ends with that.
---@class mcp.Exchange
---@field wake moonlet.Channel
---@field takes_questions boolean
---@field outcome? { result?: table, problem?: rpc.Error }
---@field progress? table the latest report, until it is shown
---@field question? { params: table, answer: moonlet.Channel }

local exchange = { START_SECONDS = START_SECONDS }

---Answers a request of the server's.
---@param client mcp.Client
---@param method string
---@param params table
---@return table?, rpc.Error?
function exchange.serve(client, method, params)
  if method == "ping" then
    return {}
  elseif method ~= "elicitation/create" then
    return rpc.unknown(method)
  end
  for _, open in pairs(client.exchanges) do
    if open.takes_questions and not open.question then
      local answer = moonlet.channel()
      open.question = { params = params, answer = answer }
      open.wake:send(true)
      return answer:receive() or { action = "cancel" }
    end
  end
  return { action = "decline" }
end

---Takes in a notification.
---@param client mcp.Client
---@param method string
---@param params table
function exchange.hear(client, method, params)
  local open = method == "notifications/progress" and client.exchanges[params.progressToken]
  if open and not open.progress then
    open.wake:send(true)
  end
  if open then
    open.progress = params
  end
  client.has_changed = client.has_changed or method:find("/list_changed$") ~= nil
end

---@param client mcp.Client
---@param what string
---@param seconds number
---@param key string that sets the limit
---@return rpc.Error
function exchange.lateness(client, what, seconds, key)
  local last_words = client.transport.last_words and client.transport.last_words() or ""
  return {
    message = ('it did not %s within %g s; its "%s" raises that%s'):format(what, seconds, key, last_words),
  }
end

---One request, within the time limits.
---@param client mcp.Client
---@param method string
---@param params table
---@param options mcp.RequestOptions
---@return table?, rpc.Error?
local function round(client, method, params, options)
  local key = options.is_listing and "startup_timeout" or "timeout"
  local timeout = client.definition[key] or options.is_listing and START_SECONDS or SILENT_SECONDS
  ---@type mcp.Exchange
  local open = { wake = moonlet.channel(), takes_questions = not options.is_listing }
  local token = client.last_token + 1
  client.last_token, client.exchanges[token] = token, open
  params._meta = options.on_progress and { progressToken = token }
  local _ <close> = moonlet.defer(function()
    client.exchanges[token] = nil
    if open.question then
      open.question.answer:close()
    end
  end)
  local _ <close> = moonlet.spawn(function()
    -- In a task of its own, so that an error, such as a lack of memory, ends the request at once.
    local result, problem = moonlet
      .spawn(function()
        return revisions.send(client, method, params, options)
      end)
      :wait()
    open.outcome =
      { result = result, problem = type(problem) == "string" and { message = problem } or problem }
    open.wake:send(true)
  end)

  local deadline, questions = moonlet.now() + MAX_EXTENSION * timeout, 0
  while open.wake:receive(timeout) do
    local report, question = open.progress, open.question
    open.progress = nil
    if report and options.on_progress then
      options.on_progress(report)
    end
    if open.outcome then
      return open.outcome.result, open.outcome.problem
    elseif question and questions == MAX_QUESTIONS then
      return nil, TOO_MANY_QUESTIONS
    elseif question then
      question.answer:send(require("mcp.form")(client.name, question.params))
      -- The user's time is not the server's.
      open.question, deadline, questions = nil, moonlet.now() + MAX_EXTENSION * timeout, questions + 1
    elseif moonlet.now() >= deadline then
      return nil, exchange.lateness(client, "finish " .. method, MAX_EXTENSION * timeout, key)
    end
  end
  return nil, exchange.lateness(client, "answer " .. method, timeout, key)
end

---A stateless server can't send requests, so it answers with what it needs and is asked again.
---@param client mcp.Client
---@param method string
---@param params table
---@param options mcp.RequestOptions
---@return table?, rpc.Error?
function exchange.request(client, method, params, options)
  for _ = 0, MAX_QUESTIONS do
    local result, problem = round(client, method, params, options)
    if not result or result.resultType ~= "input_required" then
      return result, problem
    end
    local responses = {}
    for key, wanted in pairs(rpc.table(result.inputRequests)) do
      local kind = rpc.table(wanted).method
      if kind ~= "elicitation/create" then
        return nil,
          { message = ("it needs %s, which moonlet does not offer"):format(rpc.string(kind) or "something") }
      end
      responses[key] = require("mcp.form")(client.name, rpc.table(wanted.params))
    end
    params.inputResponses, params.requestState =
      next(responses) and responses, rpc.string(result.requestState)
  end
  return nil, TOO_MANY_QUESTIONS
end

return exchange
