-- Finding the authorization server of an MCP server, and checking that each is who it says.

local excerpt = require("mcp.excerpt")
local lists = require("std.lists")
local origin = require("mcp.origin")
local requests = require("mcp.oauth.requests")
local rpc = require("std.rpc")
local scopes = require("mcp.oauth.scopes")
local url = require("front.url")

local OF_RESOURCE = "/.well-known/oauth-protected-resource"
local OF_OAUTH, OF_OPENID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
local ENDPOINTS =
  { "authorization_endpoint", "token_endpoint", "registration_endpoint", "revocation_endpoint" }

---An authorization server, as far as it serves one MCP server.
---@class mcp.Authority
---@field issuer string
---@field resource string its name for the MCP server
---@field resource_scope? string what the MCP server offers
---@field scope? string what it offers itself
---@field authorization_endpoint? string
---@field token_endpoint string
---@field registration_endpoint? string
---@field revocation_endpoint? string
---@field auth_methods table<string, true?> the ways in which a client may prove itself
---@field pkce_problem? string
---@field names_itself boolean in each redirect
---@field reads_client_documents boolean

---@param text string
---@return string
local function without_slash(text)
  return (text:gsub("/$", ""))
end

---@param login mcp.Login
---@param addresses string[]
---@return table? document with the address that it was `found_at`
---@return string? why
local function first_document(login, addresses)
  local problem
  for index, address in ipairs(addresses) do
    if address ~= addresses[index - 1] then
      local document, why = requests.document(login, address)
      if document then
        document.found_at = address
        return document
      end
      problem = problem or why
    end
  end
  return nil, problem
end

---@param metadata table
---@return string
local function way_to_trust(metadata)
  return ('set "authServerMetadataUrl" under "oauth" to %s'):format(excerpt(metadata.found_at))
end

---A token is made out to a resource. A server that named another's would be handed a token for that one.
---@param resource string
---@param server front.Url
---@return boolean
local function covers(resource, server)
  local named = url.parse(resource)
  local folder = named and without_slash(named.path) .. "/"
  return named ~= nil and origin(named) == origin(server) and (server.path .. "/"):sub(1, #folder) == folder
end

---@param login mcp.Login
---@param named? string where the server said that its description is
---@return table? description nil, with no reason, if it has none
---@return string? why
local function describe_server(login, named)
  local server = login.url
  local root = server.origin .. OF_RESOURCE
  local found, why =
    first_document(login, named and { named } or { root .. without_slash(server.path), root })
  if not found then
    return nil, why or named and ("there is no metadata at %s"):format(excerpt(named))
  elseif not rpc.string(found.resource) then
    return nil, 'its metadata has no "resource"'
  elseif not covers(found.resource, server) then
    return nil, ("its metadata is that of another server, %s"):format(excerpt(found.resource))
  end
  return found
end

---@param login mcp.Login
---@param issuer string
---@return table? metadata nil, with no reason, if it has none
---@return string? why
local function describe_issuer(login, issuer)
  local address, problem = requests.secure_url(issuer, login.url)
  if not address then
    return nil, problem
  end
  local root, path = address.origin, without_slash(address.path)
  local found, why =
    first_document(login, { root .. OF_OAUTH .. path, root .. OF_OPENID .. path, root .. path .. OF_OPENID })
  -- With or without a last slash, an issuer has its metadata at the same addresses.
  local claimed = found and (rpc.string(found.issuer) or "nobody")
  if claimed and without_slash(claimed) ~= without_slash(issuer) then
    local problem_and_advice = "the metadata of %s says that its issuer is %s; if you trust that, %s"
    return nil,
      problem_and_advice:format(excerpt(issuer), excerpt(claimed), way_to_trust(found --[[@as table]]))
  end
  return found, why
end

---@param login mcp.Login
---@param description? table
---@param is_demanded boolean the server has refused a request for want of a login
---@return table? metadata
---@return string? why
local function find_metadata(login, description, is_demanded)
  local chosen, root = login.options.authServerMetadataUrl, login.url.origin
  local issuer = description and rpc.string(rpc.table(description.authorization_servers)[1])
  local found, why
  if chosen then
    found, why = requests.document(login, chosen)
  elseif description and not issuer then
    return nil, 'its metadata has no "authorization_servers"'
  else
    found, why = describe_issuer(login, issuer or root)
  end
  if found or why then
    return found, why
  elseif chosen or issuer then
    return nil,
      ("the authorization server %s has no metadata"):format(excerpt(chosen or issuer --[[@as string]]))
  elseif not is_demanded then
    return nil, "it neither asks for a login nor offers one"
  end
  -- Revision 2025-03-26 has the MCP server do it all, at these addresses.
  return {
    issuer = root,
    authorization_endpoint = root .. "/authorize",
    token_endpoint = root .. "/token",
    registration_endpoint = root .. "/register",
  }
end

---@param metadata table
---@param may_be_silent boolean
---@return string?
local function pkce_problem(metadata, may_be_silent)
  local methods = scopes.join(metadata.code_challenge_methods_supported)
  if lists.set(methods or "").S256 or not methods and may_be_silent then
    return nil
  end
  return "its authorization server does not offer PKCE with S256, without which a login is not safe"
    .. (methods and "" or "; if you know that it has that, " .. way_to_trust(metadata))
end

---@param login mcp.Login
---@param named? string where the server said that its description is
---@param is_demanded boolean the server has refused a request for want of a login
---@return mcp.Authority?, string?
return function(login, named, is_demanded)
  local description, why = describe_server(login, named)
  local metadata
  if not why then
    metadata, why = find_metadata(login, description, is_demanded)
  end
  if not metadata then
    return nil, why
  elseif not (rpc.string(metadata.issuer) and rpc.string(metadata.token_endpoint)) then
    return nil, 'the metadata of its authorization server lacks "issuer" or "token_endpoint"'
  end
  local authority = {
    issuer = metadata.issuer,
    resource = description and description.resource or login.url.origin .. without_slash(login.url.path),
    resource_scope = description and scopes.join(description.scopes_supported),
    scope = scopes.join(metadata.scopes_supported),
    auth_methods = lists.set(scopes.join(metadata.token_endpoint_auth_methods_supported) or ""),
    -- Revision 2025-03-26 has PKCE without saying so, and the user answers for metadata of their own choice.
    pkce_problem = pkce_problem(metadata, not description or login.options.authServerMetadataUrl ~= nil),
    names_itself = metadata.authorization_response_iss_parameter_supported == true,
    reads_client_documents = metadata.client_id_metadata_document_supported == true,
  }
  for _, key in ipairs(ENDPOINTS) do
    if rpc.string(metadata[key]) then
      local address, problem = requests.secure_url(metadata[key], login.url)
      if not address then
        return nil, problem
      end
      authority[key] = address.text
    end
  end
  return authority
end
