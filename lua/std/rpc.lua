-- One end of a JSON-RPC 2.0 conversation, over any transport.

local json = moonlet.json

local MAX_HANDLERS = 64

---@class rpc.Error
---@field message string
---@field code? integer nil if the transport failed
---@field [string] any

---@class rpc.Options
---@field send fun(message: table, extra?: table): any, (string|rpc.Error)?
---@field on_request fun(method: string, params: table): table?, rpc.Error?
---@field on_notification fun(method: string, params: table)
---@field on_abandon? fun(id: integer, method: string) hears of a cancelled request, and must not wait

---@class rpc.Peer: rpc.Options
---@field pending table<any, moonlet.Channel?>
---@field last_id integer
---@field handlers table<moonlet.Task, true?>
---@field handler_count integer
---@field ended? string why no more answers will come
local Peer = {}
Peer.__index = Peer

local rpc = { PARSE_ERROR = -32700, INVALID_REQUEST = -32600, INVALID_PARAMS = -32602, INTERNAL = -32603 }

---What the other end sent, if it is a table, and else an empty one.
---@param value any
---@return table
function rpc.table(value)
  return type(value) == "table" and value or {}
end

---@param value any
---@return string?
function rpc.string(value)
  return type(value) == "string" and value or nil
end

---@param method string
---@return nil, rpc.Error
function rpc.unknown(method)
  return nil, { code = -32601, message = "unknown method " .. method }
end

---@param value any the `error` of a response
---@return rpc.Error
function rpc.error(value)
  local given = rpc.table(value)
  local message = rpc.string(given.message) or json.encode(value)
  return { code = math.tointeger(given.code) or rpc.INTERNAL, message = message, data = given.data }
end

---@param id any
---@param result? table
---@param problem? rpc.Error
---@return table
function rpc.response(id, result, problem)
  if problem then
    local code = problem.code or rpc.INTERNAL
    return { jsonrpc = "2.0", id = id, error = { code = code, message = problem.message } }
  end
  return { jsonrpc = "2.0", id = id, result = result or {} }
end

---@param options rpc.Options
---@return rpc.Peer
function rpc.peer(options)
  local peer = options --[[@as rpc.Peer]]
  peer.pending, peer.last_id, peer.handlers, peer.handler_count = {}, 0, {}, 0
  return setmetatable(peer, Peer)
end

---Waits without limit: cancel the task to give up.
---@param method string
---@param params table
---@param extra? table for the transport
---@return table? result
---@return rpc.Error?
function Peer:request(method, params, extra)
  if self.ended then
    return nil, { message = self.ended }
  end
  local id, answers = self.last_id + 1, moonlet.channel()
  self.last_id, self.pending[id] = id, answers
  local _ <close> = moonlet.defer(function()
    if self.pending[id] and self.on_abandon then
      self.on_abandon(id, method)
    end
    self.pending[id] = nil
  end)
  local sent, why = self.send({ jsonrpc = "2.0", id = id, method = method, params = params }, extra)
  local answer = (sent or not self.pending[id]) and answers:receive()
  self.pending[id] = nil
  if not answer then
    return nil, type(why) == "table" and why or { message = self.ended or tostring(why) }
  elseif answer.error and answer.error ~= json.null then
    return nil, rpc.error(answer.error)
  end
  return rpc.table(answer.result)
end

---@param method string
---@param params table
function Peer:notify(method, params)
  self.send({ jsonrpc = "2.0", method = method, params = params })
end

---@param self rpc.Peer
---@param request table
local function answer(self, request)
  if self.handler_count >= MAX_HANDLERS then
    local problem = { message = ("over the limit of %d requests at once"):format(MAX_HANDLERS) }
    return self.send(rpc.response(request.id, nil, problem))
  end
  local task
  task = moonlet.spawn(function()
    local ran, result, problem = pcall(self.on_request, request.method, rpc.table(request.params))
    self.send(rpc.response(request.id, result, not ran and { message = tostring(result) } or problem))
    self.handlers[task], self.handler_count = nil, self.handler_count - 1
  end)
  self.handlers[task], self.handler_count = true, self.handler_count + 1
end

---Takes in one message. Each end numbers its own requests, so only `method` tells a request from a response.
---@param message any
---@return boolean is_message
function Peer:receive(message)
  message = rpc.table(message)
  if type(message.method) == "string" and message.id ~= nil then
    answer(self, message)
  elseif type(message.method) == "string" then
    self.on_notification(message.method, rpc.table(message.params))
  elseif message.result == nil and message.error == nil then
    return false
  elseif self.pending[message.id] then
    self.pending[message.id]:send(message)
    self.pending[message.id] = nil
  end
  return true
end

---Fails every open request, and all later ones.
---@param why string
function Peer:close(why)
  self.ended = self.ended or why
  for _, answers in pairs(self.pending) do
    answers:close()
  end
  self.pending = {}
end

return rpc
