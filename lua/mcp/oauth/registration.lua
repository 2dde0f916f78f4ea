-- Who moonlet is to an authorization server: the client that the user names, or one that it registers.

local requests = require("mcp.oauth.requests")
local rpc = require("std.rpc")

local json = moonlet.json

local BASIC, POST = "client_secret_basic", "client_secret_post"
local ADVICE = 'register a client with it, and give its "clientId" under "oauth"'

---@class mcp.OAuthClient
---@field client_id string
---@field client_secret? string if it was made for us; the user's own stays in the definition
---@field auth_method string how a secret is sent, if there is one

---@param authority mcp.Authority
---@return string
local function secret_method(authority)
  return authority.auth_methods[POST] and not authority.auth_methods[BASIC] and POST or BASIC
end

---Each login registers anew, since its port is new, and a server may have forgotten an old client without a word.
---@param login mcp.Login
---@param authority mcp.Authority
---@param redirect string
---@param scope? string
---@return mcp.OAuthClient?, string?
local function register(login, authority, redirect, scope)
  local methods = authority.auth_methods
  local reply, why = requests.send(login, authority.registration_endpoint, {
    headers = { ["content-type"] = "application/json" },
    body = json.encode({
      client_name = "moonlet",
      application_type = "native",
      redirect_uris = { redirect },
      grant_types = { "authorization_code", "refresh_token" },
      response_types = { "code" },
      token_endpoint_auth_method = (methods.none or not next(methods)) and "none" or secret_method(authority),
      scope = scope,
    }),
  })
  if not reply then
    return nil, why
  end
  local given = rpc.table(reply.fields)
  if reply.status >= 300 or not rpc.string(given.client_id) then
    local complaint = requests.complaint(given, reply.status)
    return nil, ("its authorization server did not register moonlet (%s); %s"):format(complaint, ADVICE)
  end
  return {
    client_id = given.client_id,
    client_secret = given.client_secret ~= "" and rpc.string(given.client_secret) or nil,
    auth_method = rpc.string(given.token_endpoint_auth_method) or secret_method(authority),
  }
end

---@param login mcp.Login
---@param authority mcp.Authority
---@param redirect? string
---@param scope? string
---@return mcp.OAuthClient?, string?
return function(login, authority, redirect, scope)
  local id, earlier = login.options.clientId, login.grant
  local is_document = id and id:find("^https://[^/]+/.") and not login.options.clientSecret
  local can_register = redirect and authority.registration_endpoint
  if can_register and (not id or is_document and not authority.reads_client_documents) then
    return register(login, authority, redirect --[[@as string]], scope)
  elseif not id then
    return nil, "its authorization server lets no client register itself; " .. ADVICE
  elseif not is_document and earlier and earlier.client_id == id and earlier.issuer ~= authority.issuer then
    local problem =
      'its authorization server is now %s, but your "clientId" was for %s; if that is right, log out first'
    local excerpt = require("mcp.excerpt")
    return nil, problem:format(excerpt(authority.issuer), excerpt(earlier.issuer))
  end
  return { client_id = id, auth_method = secret_method(authority) }
end
