-- What the two transports over HTTP share: a request with the server's headers and login, and reading a refusal.

local excerpt = require("mcp.excerpt")
local rpc = require("std.rpc")

---The client cancels a request that takes too long, so this only has to be longer.
local NO_TIMEOUT = 24 * 3600

local web = { NOTICE_SECONDS = 30, BRIEF_SECONDS = 1 }

---@class mcp.WebRequest
---@field method string
---@field headers table<string, string|false>
---@field url? string on the server's own origin
---@field body? string
---@field timeout? number

---@param client mcp.Client
---@param request mcp.WebRequest
---@param token? string
---@return moonlet.Response?, string?
local function send(client, request, token)
  local all = {
    accept = request.method == "GET" and "text/event-stream" or "application/json, text/event-stream",
    authorization = token and "Bearer " .. token,
    ["mcp-protocol-version"] = client.version,
  }
  for _, source in ipairs({ client.definition.headers or {}, request.headers }) do
    for name, value in pairs(source) do
      all[name:lower()] = value or nil
    end
  end
  -- No `call` is named: the user chose this address, so it may be a private one, and may hold a key.
  return moonlet.http({
    url = request.url or assert(client.definition.url),
    method = request.method,
    headers = all,
    body = request.body,
    timeout = request.timeout or NO_TIMEOUT,
  })
end

---A request whose token is refused has not been read, so it is sent once more with a new one.
---@param client mcp.Client
---@param request mcp.WebRequest
---@return moonlet.Response?, string?
function web.fetch(client, request)
  local login = client.login
  if not login or request.method == "DELETE" then
    -- A farewell is not worth waiting for a new token.
    return send(client, request, login and login.grant and login.grant.access_token)
  end
  local token = login:token()
  local response, why = send(client, request, token)
  if not (response and response.status == 401) then
    return response, why
  end
  local renewed, failure = login:renew(token)
  if not (renewed or failure) then
    return response
  end
  response:close()
  if failure then
    return nil, "its login could not be renewed: " .. failure
  end
  return send(client, request, renewed)
end

---@param client mcp.Client
---@param response moonlet.Response
---@return rpc.Error problem with a `status`, and a `challenge` if a login would help
function web.refusal(client, response)
  local status, body = response.status, response:read(64 * 1024, web.BRIEF_SECONDS) or ""
  local given = rpc.table(moonlet.json.decode(body))
  local problem = type(given.error) == "table" and rpc.error(given.error)
    or { message = rpc.string(given.error_description) or body }
  local is_denied = status == 401 or status == 403
  problem.challenge = is_denied and client.login and require("mcp.oauth.challenge").of(response) or nil
  local advice = is_denied
      and not client.login
      and '; give it an Authorization header under "headers" that it accepts'
    or not is_denied and response.headers.location and "; it has moved to " .. response.headers.location
  problem.status, problem.message =
    status, ("HTTP %d %s%s"):format(status, excerpt(problem.message), advice or "")
  return problem
end

return web
