-- A connection to one MCP server, in whichever revision it speaks.

local exchange = require("mcp.exchange")
local revisions = require("mcp.revisions")
local rpc = require("std.rpc")

local json = moonlet.json

local SURROGATE_PAIR = "^\\u[Dd][89ABab]%x%x\\u[Dd][C-Fc-f]%x%x"
local MAX_PAGES, MAX_ITEMS = 200, 2000
---How a server of the old HTTP+SSE transport answers a POST to its address.
local REFUSES_POST = { [400] = true, [404] = true, [405] = true }

---@class mcp.Client
---@field name string
---@field definition mcp.Definition
---@field login? mcp.Login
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

---@param method string
---@param params table
---@param options? mcp.RequestOptions
---@return table?, rpc.Error?
function Client:request(method, params, options)
  if self.transport.listen then
    self.transport.listen()
  end
  return exchange.request(self, method, params, options or {})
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
---@param kind "stdio"|"http"|"sse"
---@return table? hello
---@return rpc.Error?
local function greet(self, kind)
  local transport, why = require("mcp." .. kind)(self.definition, self)
  if not transport then
    return nil, { message = why }
  end
  self.transport = transport
  local greeting <close> = moonlet.spawn(function()
    return revisions.greet(self, kind == "http")
  end)
  local timeout = self.definition.startup_timeout or exchange.START_SECONDS
  local hello, problem = greeting:wait(timeout)
  if problem == "timeout" then
    return nil, exchange.lateness(self, "start", timeout, "startup_timeout")
  end
  return hello, type(problem) == "string" and { message = problem } or problem
end

---@param self mcp.Client
---@return table? hello
---@return rpc.Error?
local function open(self)
  local definition = self.definition
  local hello, problem =
    greet(self, not definition.url and "stdio" or definition.type == "sse" and "sse" or "http")
  if not (problem and REFUSES_POST[problem.status] and not definition.type) then
    return hello, problem
  end
  self.transport.close()
  local old_hello, old_problem = greet(self, "sse")
  local is_old = not old_problem or old_problem.was_stream or old_problem.challenge
  return old_hello, not is_old and problem or old_problem
end

---Call this in a detached task, since the connection outlives whoever needed it first.
---@param name string
---@param definition mcp.Definition
---@param login? mcp.Login
---@return mcp.Client?
---@return string? why
---@return mcp.Challenge? challenge if a login would help
function Client.connect(name, definition, login)
  local self = setmetatable({ name = name, definition = definition, login = login }, Client)
  self.exchanges, self.last_token = {}, 0
  self.peer = rpc.peer({
    send = function(message, extra)
      return self.transport.send(message, extra)
    end,
    on_request = function(method, params)
      return exchange.serve(self, method, params)
    end,
    on_notification = function(method, params)
      exchange.hear(self, method, params)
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
  local hello, problem = open(self)
  if not hello then
    self:close()
    return nil, assert(problem).message, assert(problem).challenge
  end
  self.capabilities, self.instructions = rpc.table(hello.capabilities), rpc.string(hello.instructions)

  local wanted = {}
  for _, kind in ipairs(self.is_stateless and { "tools", "prompts" } or {}) do
    wanted[kind .. "ListChanged"] = rpc.table(self.capabilities[kind]).listChanged == true or nil
  end
  self.subscription = next(wanted)
    and moonlet.spawn(function()
      revisions.send(self, "subscriptions/listen", { notifications = wanted })
    end)
  return self
end

function Client:close()
  self.peer:close("it was stopped")
  if self.subscription then
    self.subscription:cancel()
  end
  if self.transport then
    self.transport.close()
  end
end

return Client
