-- The panel's socket: who may connect, and for how long the panel runs.

local Session = require("panel.session")
local encode = require("panel.encode")
local http = require("front.http")
local routes = require("panel.routes")

local MAX_CONNECTIONS = 32
local TOKEN_BYTES = 24
local ACCEPT_PAUSE_SECONDS = 1
local LOOPBACK = { ["127.0.0.1"] = true, localhost = true, ["[::1]"] = true }

---A foreign Host is a name that was pointed at 127.0.0.1. Its port may differ, as it does through a tunnel.
---@param request front.Request
---@param token string
---@return true?, front.Refusal?
local function admit(request, token)
  local host, origin = (request.headers.host or ""):lower(), request.headers.origin
  if not LOOPBACK[host:gsub(":%d+$", "")] then
    return http.refuse(403, "the Host must be 127.0.0.1 or localhost")
  elseif origin and origin:lower() ~= "http://" .. host then
    return http.refuse(403, "a page from another origin may not use the panel")
  -- Hashes are compared, so that the time taken says nothing about the token.
  elseif moonlet.hash(request.query.token or "") ~= moonlet.hash(token) then
    return http.refuse(401, "the token is missing or old; open the whole URL that `moonlet /web` printed")
  end
  return true
end

---@param stream moonlet.Stream
---@param token string
---@param session panel.Session
---@return any is_answered
---@return front.Refusal?
local function handle(stream, token, session)
  local request, refusal = http.read_head(stream)
  if not request then
    return nil, refusal
  end
  local is_admitted, objection = admit(request, token)
  if not is_admitted then
    return nil, objection
  end
  return routes.serve(stream, request, session)
end

---@param stream moonlet.Stream
---@param refusal front.Refusal
local function send_refusal(stream, refusal)
  local body = encode({ error = refusal.error })
  http.respond(stream, { status = refusal.status, type = "application/json", body = body })
end

---@param listener moonlet.Listener
---@param token string
---@param session panel.Session
local function accept_all(listener, token, session)
  local open = 0
  ---@param accepted moonlet.Stream
  local function serve(accepted)
    local stream <close> = accepted
    local _ <close> = moonlet.defer(function()
      open = open - 1
    end)
    local has_run, answer, refusal = pcall(handle, stream, token, session)
    if not has_run then
      send_refusal(stream, { status = 500, error = tostring(answer) })
    elseif refusal then
      send_refusal(stream, refusal)
    end
    http.finish(stream)
  end

  while true do
    local stream, why = listener:accept()
    if not stream then
      warn("the panel can't take a connection: ", why)
      moonlet.sleep(ACCEPT_PAUSE_SECONDS)
    elseif open >= MAX_CONNECTIONS then
      local full = ("the panel is at its limit of %d connections"):format(MAX_CONNECTIONS)
      send_refusal(stream, { status = 503, error = full })
      stream:close()
    else
      open = open + 1
      moonlet.spawn(function()
        serve(stream)
      end)
    end
  end
end

---Serves until /exit or a signal.
---@param word string the port, or "" for a free one
---@return string? problem why it can't start
return function(word)
  local port = word == "" and 0 or tonumber(word:match("^%d+$") or "")
  if not port or port > 65535 then
    return ('usage: moonlet /web [PORT]; "%s" is not a port from 0 to 65535'):format(word)
  end
  local listener <close>, why = moonlet.listen({ port = math.tointeger(port) })
  if not listener then
    return why .. "; name another port, or none for a free one"
  end
  local agent, problem = moonlet.call("open")
  if not agent then
    return problem
  end
  local token, session = moonlet.random(TOKEN_BYTES), Session.new(agent)
  -- A model that came upon the token could approve its own calls.
  moonlet.mask(token)
  local _ <close> = moonlet.spawn(function()
    accept_all(listener, token, session)
  end)
  moonlet.stdio():write(("http://127.0.0.1:%d/?token=%s\n"):format(listener.port, token))
  moonlet.stdio():flush()
  moonlet.term.write(
    "Open this address in a browser. Whoever has it can act as you. Ctrl-C ends the panel.\n"
  )
  session:work()
end
