-- Getting tokens from an authorization server, and giving them back.

local query = require("front.query")
local requests = require("mcp.oauth.requests")
local rpc = require("std.rpc")
local url = require("front.url")

---A token is renewed this long before it expires, or halfway through a shorter life.
local EARLY_SECONDS = 60

local tokens = {}

---@param login mcp.Login
---@param grant mcp.Grant
---@param address string
---@param form table<string, string?>
---@return mcp.Reply?, string?
local function post(login, grant, address, form)
  local headers, options = { ["content-type"] = "application/x-www-form-urlencoded" }, login.options
  local secret = grant.client_secret or options.clientId == grant.client_id and options.clientSecret
  if not secret or grant.auth_method == "none" then
    form.client_id = grant.client_id
  elseif grant.auth_method == "client_secret_post" then
    form.client_id, form.client_secret = grant.client_id, secret
  else
    headers.authorization = "Basic "
      .. moonlet.text.base64(url.escape(grant.client_id) .. ":" .. url.escape(secret))
  end
  return requests.send(login, address, { headers = headers, body = query.encode(form) })
end

---Puts new tokens into the grant.
---@param login mcp.Login
---@param grant mcp.Grant
---@param form table<string, string?>
---@return string? problem
---@return string? refusal the error's code, unless this is only an outage
function tokens.fetch(login, grant, form)
  form.resource = grant.resource
  local reply, why = post(login, grant, grant.token_endpoint, form)
  if not reply then
    return why
  end
  local given = rpc.table(reply.fields)
  if reply.status >= 300 or rpc.string(given.error) then
    local code = rpc.string(given.error) or ""
    local is_outage = reply.status >= 500 or reply.status == 429 or code == "temporarily_unavailable"
    return ("its authorization server gave no token (%s)"):format(requests.complaint(given, reply.status)),
      not is_outage and code or nil
  -- The token goes into a header.
  elseif not (rpc.string(given.access_token) or ""):find("^[!-~]+$") then
    return 'the answer of its authorization server has no usable "access_token"'
  elseif (rpc.string(given.token_type) or ""):lower() == "dpop" then
    return "its authorization server gave a DPoP token, which moonlet can't use"
  end
  local life = tonumber(given.expires_in) or 0
  grant.access_token = given.access_token
  grant.scope = grant.scope or require("mcp.oauth.scopes").join(given.scope)
  grant.refresh_token = given.refresh_token ~= "" and rpc.string(given.refresh_token) or grant.refresh_token
  grant.renew_at = life > 0 and tostring(moonlet.now() + math.max(life - EARLY_SECONDS, life / 2)) or nil
end

---@param login mcp.Login
---@param grant mcp.Grant
---@return string? problem
function tokens.revoke(login, grant)
  for _, kind in ipairs(grant.revocation_endpoint and { "refresh_token", "access_token" } or {}) do
    if grant[kind] then
      local reply, why =
        post(login, grant, grant.revocation_endpoint, { token = grant[kind], token_type_hint = kind })
      -- A server that revokes a refresh token should end its access tokens with it.
      return why or reply and reply.status >= 300 and requests.complaint(reply.fields, reply.status) or nil
    end
  end
end

return tokens
