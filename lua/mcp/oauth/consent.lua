-- The user's part of a login: a visit to the authorization server, whose answer comes back to a port or is pasted.

local http = require("front.http")
local query = require("front.query")

local WAIT_SECONDS = 300
local MAX_CONNECTIONS = 16
local MAX_PASTES = 5
local STATE_BYTES = 16
local PASTE =
  "If the browser is on another machine, it ends at a page that does not load. Paste that page's address:"
local NOT_OURS = "That is not the answer to this login."

---@alias mcp.Arrival { fields?: table<string, string>, problem?: string }

---@param stream moonlet.Stream
---@param state string
---@param arrivals moonlet.Channel
local function serve(stream, state, arrivals)
  local request = http.read_head(stream)
  -- Any page can send the browser here, so a stranger's answer must not even end the wait.
  local fields = request and request.query.state == state and request.query
  local body = fields and "moonlet has the answer. You can close this page, and go back to it." or NOT_OURS
  http.respond(stream, { status = fields and 200 or 400, type = "text/plain", body = body })
  stream:flush(1)
  if fields then
    arrivals:send({ fields = fields })
  end
  http.finish(stream)
end

---A browser opens connections that it never uses, so each has a task.
---@param listener moonlet.Listener
---@param state string
---@param arrivals moonlet.Channel
local function accept_all(listener, state, arrivals)
  local servers = {}
  while true do
    local stream, why = listener:accept()
    if not stream then
      return arrivals:send({ problem = why })
    end
    servers[#servers + 1] = moonlet.spawn(function()
      local connection <close> = stream
      serve(connection, state, arrivals)
    end)
    if servers[MAX_CONNECTIONS + 1] then
      table.remove(servers, 1):cancel()
    end
  end
end

---@param state string
---@return mcp.Arrival
local function read_paste(state)
  for try = 1, MAX_PASTES do
    local question = try == 1 and PASTE or NOT_OURS .. " Paste the whole address, with its code and state:"
    local answer = moonlet.call("ask", { kind = "text", question = question })
    if answer.is_error then
      break
    end
    local fields = query.decode(answer.text:gsub("%s", ""):match("%?([^#]*)") or "")
    if fields.state == state then
      return { fields = fields }
    end
  end
  return { problem = "the login was given up" }
end

---@param listener moonlet.Listener
---@param endpoint string
---@param request table<string, string?>
---@param invitation string
---@return table<string, string>? answer
---@return string? why
return function(listener, endpoint, request, invitation)
  local state, arrivals = moonlet.random(STATE_BYTES), moonlet.channel()
  request.state = state
  local address = endpoint .. (endpoint:find("?", 1, true) and "&" or "?") .. query.encode(request)
  local _ <close> = moonlet.spawn(function()
    accept_all(listener, state, arrivals)
  end)
  print(("%s\n\n%s"):format(invitation, address))
  if not moonlet.term.interactive and os.getenv("SSH_CONNECTION") then
    warn("with no terminal, the browser's answer can't be pasted; run this again with `ssh -t`")
  end
  local _ <close> = require("mcp.oauth.browser")(address)
  local _ <close> = moonlet.term.interactive
    and moonlet.spawn(function()
      arrivals:send(read_paste(state))
    end)
  ---@type mcp.Arrival
  local arrival = arrivals:receive(WAIT_SECONDS)
    or { problem = ("no answer came from the browser within %d s"):format(WAIT_SECONDS) }
  return arrival.fields, arrival.problem
end
