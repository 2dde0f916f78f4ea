-- One login, from discovery to the stored tokens.

local excerpt = require("mcp.excerpt")
local requests = require("mcp.oauth.requests")

local VERIFIER_BYTES = 32

---PKCE's S256: the SHA-256, in Base64 for URLs.
---@param verifier string
---@return string
local function code_challenge(verifier)
  local digest = moonlet.hash(verifier):gsub("..", function(hex)
    return string.char(tonumber(hex, 16))
  end)
  return (moonlet.text.base64(digest):gsub("[+/=]", { ["+"] = "-", ["/"] = "_", ["="] = "" }))
end

---@param authority mcp.Authority
---@param answer table<string, string>
---@return string? problem
local function objection(authority, answer)
  -- This comes first, since nothing in another issuer's answer is to be believed, not even its error.
  if (answer.iss or authority.names_itself) and answer.iss ~= authority.issuer then
    return ("the answer is from %s, and not from %s"):format(
      excerpt(answer.iss or "an unnamed issuer"),
      excerpt(authority.issuer)
    )
  elseif answer.error then
    return ("the login was refused (%s)"):format(requests.complaint(answer))
  end
  return not answer.code and "the answer has no code" or nil
end

---How a token is earned: the client, and the form for the token endpoint.
---@alias mcp.Claim { client: mcp.OAuthClient, form: table<string, string?> }

---@param login mcp.Login
---@param authority mcp.Authority
---@param scope? string
---@param name string the server's
---@return mcp.Claim?, string?
local function by_consent(login, authority, scope, name)
  if not authority.authorization_endpoint then
    return nil, 'the metadata of its authorization server has no "authorization_endpoint"'
  elseif authority.pkce_problem then
    return nil, authority.pkce_problem
  end
  local port = math.tointeger(login.options.callbackPort)
  local listener <close>, why = moonlet.listen({ port = port })
  if not listener then
    return nil, why .. (port and '; free that port, or change "callbackPort"' or "")
  end
  -- A client that was registered for Claude Code has the first of these.
  local redirect = ("http://%s:%d/callback"):format(port and "localhost" or "127.0.0.1", listener.port)
  local client, problem = require("mcp.oauth.registration")(login, authority, redirect, scope)
  if not client then
    return nil, problem
  end
  local verifier = moonlet.random(VERIFIER_BYTES)
  local request = {
    response_type = "code",
    client_id = client.client_id,
    redirect_uri = redirect,
    code_challenge = code_challenge(verifier),
    code_challenge_method = "S256",
    resource = authority.resource,
    scope = scope,
  }
  local invitation = ('To log in to "%s", open this address in a browser:'):format(name)
  local answer, silence =
    require("mcp.oauth.consent")(listener, authority.authorization_endpoint, request, invitation)
  problem = silence or objection(authority, assert(answer))
  if problem or not answer then
    return nil, problem
  end
  local form = {
    grant_type = "authorization_code",
    code = answer.code,
    code_verifier = verifier,
    redirect_uri = redirect,
  }
  return { client = client, form = form }
end

---@param login mcp.Login
---@param authority mcp.Authority
---@param scope? string
---@return mcp.Claim?, string?
local function by_secret(login, authority, scope)
  if not (login.options.clientId and login.options.clientSecret) then
    return nil, 'its "grantType" needs a "clientId" and a "clientSecret" beside it'
  end
  local client, why = require("mcp.oauth.registration")(login, authority)
  return client and { client = client, form = { grant_type = "client_credentials", scope = scope } }, why
end

---@param login mcp.Login
---@param name string the server's
---@param challenge? mcp.Challenge
---@return string? place where the tokens are stored
---@return string? why
return function(login, name, challenge)
  local misfit = login:prepare()
  if misfit then
    return nil, misfit
  end
  login:load()
  local earlier = login.grant or {}
  local named = (challenge or earlier).resource_metadata
  local authority, why = require("mcp.oauth.discovery")(login, named, (challenge or login.grant) ~= nil)
  if not authority then
    return nil, why
  end
  local kept_scope = earlier.issuer == authority.issuer and earlier.scope or nil
  local scope = require("mcp.oauth.scopes").choose(authority, login.options, challenge or {}, kept_scope)
  local claim, problem = (login.options.grantType and by_secret or by_consent)(login, authority, scope, name)
  if not claim then
    return nil, problem
  end
  local grant = claim.client --[[@as mcp.Grant]]
  grant.issuer, grant.resource, grant.resource_metadata = authority.issuer, authority.resource, named
  grant.token_endpoint, grant.revocation_endpoint = authority.token_endpoint, authority.revocation_endpoint
  grant.scope = scope
  problem = require("mcp.oauth.tokens").fetch(login, grant, claim.form)
  if problem then
    return nil, problem
  end
  return login:keep(grant)
end
