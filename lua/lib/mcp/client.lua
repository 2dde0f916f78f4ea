-- A connection to one MCP server, in whichever revision it speaks.

local rpc = require("rpc")

local json = moonlet.json

local STATELESS = "2026-07-28"
local NEWEST_HANDSHAKE = "2025-11-25"
local HANDSHAKES =
  { ["2024-11-05"] = true, ["2025-03-26"] = true, ["2025-06-18"] = true, [NEWEST_HANDSHAKE] = true }
local UNSUPPORTED_VERSION = -32022
local META = "io.modelcontextprotocol/"
local IDENTITY = { name = "moonlet", version = moonlet.version }
local CAPABILITIES = { elicitation = {} }
local SURROGATE_PAIR = "^\\u[Dd][89ABab]%x%x\\u[Dd][C-Fc-f]%x%x"

local START_SECONDS, SILENT_SECONDS = 30, 60
---Progress keeps a request alive, but only for this many times its timeout.
local MAX_EXTENSION = 20
local MAX_QUESTIONS = 10
local TOO_MANY_QUESTIONS = { message = ("it still wanted input after %d rounds"):format(MAX_QUESTIONS) }
local MAX_PAGES, MAX_ITEMS = 200, 2000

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

---@class mcp.Client
---@field name string
---@field definition mcp.Definition
---@field peer rpc.Peer
---@field transport mcp.Transport
---@field version? string
---@field is_stateless? boolean
---@field capabilities table
---@field instructions? string
---@field has_changed? boolean the server said that a list has
---@field exchanges table<integer, mcp.Exchange?> by progress token
---@field last_token integer
---@field subscription? moonlet.Task
local Client = {}
Client.__index = Client

---@param self mcp.Client
---@param method string
---@param params table
---@return table?, rpc.Error?
local function serve(self, method, params)
  if method == "ping" then
    return {}
  elseif method ~= "elicitation/create" then
    return rpc.unknown(method)
  end
  for _, open in pairs(self.exchanges) do
    if open.takes_questions and not open.question then
      local answer = moonlet.channel()
      open.question = { params = params, answer = answer }
      open.wake:send(true)
      return answer:receive() or { action = "cancel" }
    end
  end
  return { action = "decline" }
end

---@param self mcp.Client
---@param method string
---@param params table
local function hear(self, method, params)
  local open = method == "notifications/progress" and self.exchanges[params.progressToken]
  if open and not open.progress then
    open.wake:send(true)
  end
  if open then
    open.progress = params
  end
  self.has_changed = self.has_changed or method:find("/list_changed$") ~= nil
end

---A server that shortens a text may cut a character in two, which leaves stray bytes or half a surrogate pair.
---@param text string JSON
---@return string
local function mend(text)
  -- Encoding replaces what is not UTF-8.
  text = json.decode(json.encode(text))
  local mended = text:gsub("()\\u[Dd][89A-Fa-f]%x%x", function(at)
    local is_paired = text:find(SURROGATE_PAIR, at) or at > 6 and text:find(SURROGATE_PAIR, at - 6)
    return not is_paired and "\\uFFFD" or nil
  end)
  return mended
end

---Takes in a message from the server, or a batch of them.
---@param text string
---@return boolean is_mcp
function Client:receive(text)
  local decoded = text:find("^%s*[{[]") and (json.decode(text) or json.decode(mend(text)))
  local is_mcp = false
  decoded = rpc.table(decoded)
  for _, message in ipairs(decoded[1] and decoded or { decoded }) do
    is_mcp = self.peer:receive(message) or is_mcp
  end
  return is_mcp
end

---@param self mcp.Client
---@param method string
---@param params table
---@param options? mcp.RequestOptions
---@return table?, rpc.Error?
local function send(self, method, params, options)
  if self.is_stateless then
    local meta = params._meta or {}
    meta[META .. "protocolVersion"], meta[META .. "clientInfo"] = STATELESS, IDENTITY
    meta[META .. "clientCapabilities"], params._meta = CAPABILITIES, meta
  end
  return self.peer:request(method, params, options)
end

---@param self mcp.Client
---@param what string
---@param seconds number
---@param key string that sets the limit
---@return rpc.Error
local function lateness(self, what, seconds, key)
  local last_words = self.transport.last_words and self.transport.last_words() or ""
  return {
    message = ('it did not %s within %g s; its "%s" raises that%s'):format(what, seconds, key, last_words),
  }
end

---One request, within the time limits.
---@param self mcp.Client
---@param method string
---@param params table
---@param options mcp.RequestOptions
---@return table?, rpc.Error?
local function exchange(self, method, params, options)
  local key = options.is_listing and "startup_timeout" or "timeout"
  local timeout = self.definition[key] or options.is_listing and START_SECONDS or SILENT_SECONDS
  ---@type integer, mcp.Exchange
  local token, open =
    self.last_token + 1, { wake = moonlet.channel(), takes_questions = not options.is_listing }
  self.last_token, self.exchanges[token], params._meta =
    token, open, options.on_progress and { progressToken = token }
  local _ <close> = moonlet.defer(function()
    self.exchanges[token] = nil
    if open.question then
      open.question.answer:close()
    end
  end)
  local _ <close> = moonlet.spawn(function()
    local result, problem = send(self, method, params, options)
    open.outcome = { result = result, problem = problem }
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
      question.answer:send(require("mcp.form")(self.name, question.params))
      -- The user's time is not the server's.
      open.question, deadline, questions = nil, moonlet.now() + MAX_EXTENSION * timeout, questions + 1
    elseif moonlet.now() >= deadline then
      return nil, lateness(self, "finish " .. method, MAX_EXTENSION * timeout, key)
    end
  end
  return nil, lateness(self, "answer " .. method, timeout, key)
end

---A stateless server can't send requests, so it answers with what it needs and is asked again.
---@param method string
---@param params table
---@param options? mcp.RequestOptions
---@return table?, rpc.Error?
function Client:request(method, params, options)
  if self.transport.listen then
    self.transport.listen()
  end
  for _ = 0, MAX_QUESTIONS do
    local result, problem = exchange(self, method, params, options or {})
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
      responses[key] = require("mcp.form")(self.name, rpc.table(wanted.params))
    end
    params.inputResponses, params.requestState =
      next(responses) and responses, rpc.string(result.requestState)
  end
  return nil, TOO_MANY_QUESTIONS
end

---All pages of a list, without the items that have no name.
---@param method string such as "tools/list"
---@param key string such as "tools"
---@return table[]?, rpc.Error?
function Client:list(method, key)
  local items, cursor = json.array(), nil
  if not self.capabilities[method:match("^%a+")] then
    return items
  end
  for _ = 1, MAX_PAGES do
    local page, problem = self:request(method, { cursor = cursor }, { is_listing = true })
    if not page then
      return nil, problem
    end
    for _, item in ipairs(rpc.table(page[key])) do
      items[#items + 1] = rpc.string(rpc.table(item).name) and item or nil
    end
    cursor = rpc.string(page.nextCursor)
    if #items > MAX_ITEMS then
      break
    elseif not cursor then
      return items
    end
  end
  return nil,
    { message = ("%s is over the limit of %d pages or %d items"):format(method, MAX_PAGES, MAX_ITEMS) }
end

---@param self mcp.Client
---@return table?, rpc.Error?
local function shake_hands(self)
  self.is_stateless, self.version = false, nil
  local hello = { protocolVersion = NEWEST_HANDSHAKE, capabilities = CAPABILITIES, clientInfo = IDENTITY }
  local result, problem = send(self, "initialize", hello)
  if result and not HANDSHAKES[result.protocolVersion] then
    return nil,
      {
        message = ("it speaks revision %s, which moonlet does not know"):format(
          rpc.string(result.protocolVersion) or "none"
        ),
      }
  elseif result then
    self.version = result.protocolVersion
    self.peer:notify("notifications/initialized", {})
  end
  return result, problem
end

---@param self mcp.Client
---@return table?, rpc.Error?
local function discover(self)
  self.is_stateless, self.version = true, STATELESS
  local result, problem = send(self, "server/discover", {})
  local is_offered = false
  local versions = result and result.supportedVersions or rpc.table(problem and problem.data).supported
  for _, version in ipairs(rpc.table(versions)) do
    is_offered = is_offered or version == STATELESS
  end
  if problem and is_offered then
    return send(self, "server/discover", {})
  elseif result and not is_offered then
    return nil, { code = UNSUPPORTED_VERSION, message = "it does not speak revision " .. STATELESS }
  end
  return result, problem
end

---Some stdio servers exit at any request before the handshake, so there that is tried first.
---@param self mcp.Client
---@param is_http boolean
---@return table?, rpc.Error?
local function greet(self, is_http)
  local result, problem = (is_http and discover or shake_hands)(self)
  if not (problem and (problem.code or problem.status)) then
    return result, problem
  end
  local other, other_problem = (is_http and shake_hands or discover)(self)
  return other, not other and (is_http and other_problem or problem) or nil
end

---Call this in a detached task, since the connection outlives whoever needed it first.
---@param name string
---@param definition mcp.Definition
---@return mcp.Client?, string?
function Client.connect(name, definition)
  local self = setmetatable({ name = name, definition = definition, exchanges = {}, last_token = 0 }, Client)
  self.peer = rpc.peer({
    send = function(message, extra)
      return self.transport.send(message, extra)
    end,
    on_request = function(method, params)
      return serve(self, method, params)
    end,
    on_notification = function(method, params)
      hear(self, method, params)
    end,
    on_abandon = function(id, method)
      -- Over stateless HTTP, closing the response has said it.
      if method ~= "initialize" and not (self.is_stateless and definition.url) then
        moonlet.spawn(function()
          self.peer:notify("notifications/cancelled", { requestId = id })
        end, { detached = true })
      end
    end,
  })
  local transport, why = require(definition.url and "mcp.http" or "mcp.stdio")(definition, self)
  if not transport then
    return nil, why
  end
  self.transport = transport

  local greeting <close> = moonlet.spawn(function()
    return greet(self, definition.url ~= nil)
  end)
  local timeout = definition.startup_timeout or START_SECONDS
  local hello, problem = greeting:wait(timeout)
  if not hello then
    problem = problem == "timeout" and lateness(self, "start", timeout, "startup_timeout") or problem
    greeting:cancel()
    self:close()
    return nil, problem.message or problem
  end
  self.capabilities, self.instructions = rpc.table(hello.capabilities), rpc.string(hello.instructions)

  local wanted = {}
  for _, kind in ipairs(self.is_stateless and { "tools", "prompts" } or {}) do
    wanted[kind .. "ListChanged"] = rpc.table(self.capabilities[kind]).listChanged == true or nil
  end
  self.subscription = next(wanted)
    and moonlet.spawn(function()
      send(self, "subscriptions/listen", { notifications = wanted })
    end)
  return self
end

function Client:close()
  self.peer:close("it was stopped")
  if self.subscription then
    self.subscription:cancel()
  end
  self.transport.close()
end

return Client
