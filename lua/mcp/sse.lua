-- MCP over the old HTTP+SSE transport: all that the server says comes on one stream, which first names where to POST.

local events = require("mcp.events")
local excerpt = require("mcp.excerpt")
local url = require("front.url")
local web = require("mcp.web")

---Our headers and token go to the endpoint, so it must be the server's own.
---@param address string the server's
---@param reference string
---@return string? endpoint
local function own_endpoint(address, reference)
  local scheme, user, rest = address:match("^(%a+://)([^/?#]*@)(.*)$")
  local base = url.parse(user and scheme .. rest or address)
  local target = base and url.follow(base, reference)
  if base and target and require("mcp.origin")(base) == require("mcp.origin")(target) then
    return user and scheme .. user .. target.text:match("//(.*)") or target.text
  end
end

---@param definition mcp.Definition
---@param client mcp.Client
---@return mcp.Transport
return function(definition, client)
  ---@type string?, rpc.Error?
  local endpoint, failure
  local opened = moonlet.channel()

  ---@return rpc.Error why_it_ended
  local function read_stream()
    local response <close>, why = web.fetch(client, { method = "GET", headers = {} })
    if not response then
      return { message = tostring(why) }
    elseif response.status >= 300 then
      return web.refusal(client, response)
    elseif not events.is_stream(response) then
      return { message = 'its answer is not a stream of events; try it without "type": "sse"' }
    end
    local foreign
    why = events.read(response, {}, function(data, kind)
      if kind == "endpoint" and not endpoint then
        endpoint = own_endpoint(assert(definition.url), data)
        foreign = not endpoint and "it wants its messages sent to another origin: " .. excerpt(data)
        if endpoint then
          opened:close()
        end
      elseif (kind or "message") == "message" then
        client:receive(data)
      end
      return foreign
    end)
    return { message = foreign or why or "its stream ended", was_stream = true }
  end

  local reader = moonlet.spawn(function()
    -- In a task of its own, so that if it runs out of memory the requests hear of that.
    local why_it_ended, crash = moonlet.spawn(read_stream):wait()
    failure = why_it_ended or { message = crash }
    opened:close()
    if endpoint then
      client.peer:close(failure.message)
    end
  end)

  local transport = {}

  function transport.send(message)
    opened:receive()
    if not endpoint then
      return nil, failure
    end
    local response <close>, why = web.fetch(client, {
      method = "POST",
      url = endpoint,
      headers = { ["content-type"] = "application/json" },
      body = moonlet.json.encode(message),
      timeout = not (message.method and message.id) and web.NOTICE_SECONDS or nil,
    })
    if response and response.status >= 300 then
      local problem = web.refusal(client, response)
      problem.is_session_gone, problem.was_stream = response.status == 404, true
      return nil, problem
    end
    return response ~= nil, why
  end

  function transport.close()
    reader:cancel()
    opened:close()
  end

  return transport
end
