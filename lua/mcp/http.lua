-- MCP over Streamable HTTP: each message is a POST, answered with JSON or with a stream of events.

local encode_header = require("mcp.headers").encode
local rpc = require("std.rpc")

local json = moonlet.json

---The client cancels a request that takes too long, so this only has to be longer.
local NO_TIMEOUT = 24 * 3600
local NOTICE_SECONDS = 30
local BRIEF_SECONDS = 1
local MAX_RESUMES = 100
local ERROR_BYTES = 300

---Where a stream of events can be taken up again.
---@alias mcp.Position { id?: string, retry?: number }

---Reads until the request `id` is answered or the stream ends.
---@param response moonlet.Response
---@param client mcp.Client
---@param id? integer
---@param position mcp.Position
---@return string? problem
local function read_events(response, client, id, position)
  local data, size, event_id = {}, 0, position.id
  while size <= response.limit do
    local line, why = response:read("line")
    local field, value = (line or ""):match("^([^:]*):? ?(.*)$")
    if field == "data" then
      data[#data + 1], size = value, size + #line
    elseif field == "id" then
      event_id = value
    elseif field == "retry" then
      position.retry = tonumber(value:match("^%d+$")) and tonumber(value) / 1000
    elseif (line or "") == "" then
      client:receive(data[2] and table.concat(data, "\n") or data[1] or "")
      -- An event that was cut off has to come again.
      data, size, position.id = {}, 0, line and event_id or position.id
      if not line or (id and not client.peer.pending[id]) then
        return why
      end
    end
  end
  position.id = nil
  return ("an event is over the limit of %d bytes"):format(response.limit)
end

---@param body string
---@return string
local function excerpt(body)
  return (moonlet.text.clip(moonlet.text.masked(body), ERROR_BYTES):gsub("%s+", " "))
end

---@param response moonlet.Response
---@return rpc.Error
local function refusal(response)
  local status, body = response.status, response:read(64 * 1024, BRIEF_SECONDS) or ""
  local given = rpc.table(json.decode(body)).error
  local problem = type(given) == "table" and rpc.error(given) or { message = body }
  local advice = (status == 401 or status == 403)
      and '; give it an Authorization header under "headers", as moonlet has no OAuth'
    or response.headers.location and "; it has moved to " .. response.headers.location
  problem.status, problem.message =
    status, ("HTTP %d %s%s"):format(status, excerpt(problem.message), advice or "")
  return problem
end

---@param response? moonlet.Response
---@return any
local function is_event_stream(response)
  return response
    and response.status == 200
    and (response.headers["content-type"] or ""):find("event%-stream")
end

---@param definition mcp.Definition
---@param client mcp.Client
---@return mcp.Transport
return function(definition, client)
  ---@type string?, moonlet.Task?, boolean?
  local session, listener, is_listening

  ---@param method string
  ---@param headers table<string, string|false>
  ---@param options { body?: string, timeout?: number }
  local function fetch(method, headers, options)
    local all = { accept = method == "GET" and "text/event-stream" or "application/json, text/event-stream" }
    all["mcp-session-id"], all["mcp-protocol-version"] = session, client.version
    for _, source in ipairs({ definition.headers or {}, headers }) do
      for name, value in pairs(source) do
        all[name:lower()] = value or nil
      end
    end
    -- No `call` is named: the user chose this address, so it may be a private one, and may hold a key.
    return moonlet.http({
      url = definition.url,
      method = method,
      headers = all,
      body = options.body,
      timeout = options.timeout or NO_TIMEOUT,
    })
  end

  ---@param response moonlet.Response
  ---@param id integer
  ---@return string? problem
  local function read_answer(response, id)
    local peer, position = client.peer, {}
    if not is_event_stream(response) then
      local body, why = response:read("all")
      client:receive(body or "")
      return why or ("its answer is not MCP: %s"):format(excerpt(body or ""))
    end
    local why = read_events(response, client, id, position)
    for _ = 1, client.is_stateless and 0 or MAX_RESUMES do
      if not (peer.pending[id] and position.id) then
        break
      end
      moonlet.sleep(position.retry or BRIEF_SECONDS)
      local resumed <close> = fetch("GET", { ["last-event-id"] = position.id }, {})
      if not (resumed and is_event_stream(resumed)) then
        break
      end
      why = read_events(resumed, client, id, position)
    end
    return why or "its stream ended before the answer"
  end

  local transport = {}

  function transport.send(message, extra)
    local headers, params = extra and extra.headers or {}, message.params or {}
    local id, name = message.method and message.id, params.name or params.uri
    headers["content-type"], headers["mcp-method"] = "application/json", message.method
    headers["mcp-name"] = name and encode_header(name)
    local response <close>, why =
      fetch("POST", headers, { body = json.encode(message), timeout = not id and NOTICE_SECONDS or nil })
    if not response then
      return nil, why
    elseif response.status >= 300 then
      local problem = refusal(response)
      -- The protocol says 404, but many servers say 400.
      local blames_session = response.status == 400 and problem.message:lower():find("session")
      problem.is_session_gone = session and (response.status == 404 or blames_session)
      return nil, problem
    elseif message.method == "initialize" then
      session = response.headers["mcp-session-id"]
    end
    local lack = id and read_answer(response, id)
    return not client.peer.pending[id], { message = lack, status = response.status }
  end

  ---A stream that has ended is opened again by the next request, so that nothing polls.
  function transport.listen()
    if is_listening or client.is_stateless then
      return
    end
    local opened = moonlet.channel()
    is_listening = true
    listener = moonlet.spawn(function()
      local response <close> = fetch("GET", {}, {})
      opened:close()
      if response and is_event_stream(response) then
        read_events(response, client, nil, {})
        is_listening = false
      end
    end, { detached = true })
    opened:receive(BRIEF_SECONDS)
  end

  function transport.close()
    if listener then
      listener:cancel()
    end
    local _ <close> = session and fetch("DELETE", {}, { timeout = BRIEF_SECONDS }) or nil
  end

  return transport
end
