-- MCP over Streamable HTTP: each message is a POST, answered with JSON or with a stream of events.

local encode_header = require("mcp.headers").encode
local events = require("mcp.events")
local excerpt = require("mcp.excerpt")
local web = require("mcp.web")

local json = moonlet.json

local BRIEF_SECONDS = web.BRIEF_SECONDS
local MAX_RESUMES = 100

---Reads until the request `id` is answered or the stream ends.
---@param response moonlet.Response
---@param client mcp.Client
---@param id? integer
---@param position mcp.Position
---@return string? problem
local function read_events(response, client, id, position)
  return events.read(response, position, function(data)
    client:receive(data)
    return id and not client.peer.pending[id]
  end)
end

---@param _ mcp.Definition
---@param client mcp.Client
---@return mcp.Transport
return function(_, client)
  ---@type string?, moonlet.Task?, boolean?
  local session, listener, is_listening

  ---@param method string
  ---@param headers table<string, string|false>
  ---@param options { body?: string, timeout?: number }
  local function fetch(method, headers, options)
    headers["mcp-session-id"] = session
    return web.fetch(
      client,
      { method = method, headers = headers, body = options.body, timeout = options.timeout }
    )
  end

  ---@param response moonlet.Response
  ---@param id integer
  ---@return string? problem
  local function read_answer(response, id)
    local peer, position = client.peer, {}
    if not events.is_stream(response) then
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
      if not (resumed and events.is_stream(resumed)) then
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
      fetch("POST", headers, { body = json.encode(message), timeout = not id and web.NOTICE_SECONDS or nil })
    if not response then
      return nil, why
    elseif response.status >= 300 then
      local problem = web.refusal(client, response)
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
      if response and events.is_stream(response) then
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
