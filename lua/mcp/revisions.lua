-- The revisions of MCP: finding out which one a server speaks, and speaking it.

local rpc = require("std.rpc")

local STATELESS = "2026-07-28"
local NEWEST_HANDSHAKE = "2025-11-25"
local HANDSHAKES =
  { ["2024-11-05"] = true, ["2025-03-26"] = true, ["2025-06-18"] = true, [NEWEST_HANDSHAKE] = true }
local UNSUPPORTED_VERSION = -32022
local META = "io.modelcontextprotocol/"
local IDENTITY = { name = "moonlet", version = moonlet.version }
local CAPABILITIES = { elicitation = {} }

local revisions = {}

---A stateless server has no handshake to remember, so each request says who is asking.
---@param client mcp.Client
---@param method string
---@param params table
---@param options? mcp.RequestOptions
---@return table?, rpc.Error?
function revisions.send(client, method, params, options)
  if client.is_stateless then
    local meta = params._meta or {}
    meta[META .. "protocolVersion"], meta[META .. "clientInfo"] = STATELESS, IDENTITY
    meta[META .. "clientCapabilities"], params._meta = CAPABILITIES, meta
  end
  return client.peer:request(method, params, options)
end

---@param client mcp.Client
---@return table?, rpc.Error?
local function shake_hands(client)
  client.is_stateless, client.version = false, nil
  local hello = { protocolVersion = NEWEST_HANDSHAKE, capabilities = CAPABILITIES, clientInfo = IDENTITY }
  local result, problem = revisions.send(client, "initialize", hello)
  if result and not HANDSHAKES[result.protocolVersion] then
    local revision = rpc.string(result.protocolVersion) or "none"
    return nil, { message = ("it speaks revision %s, which moonlet does not know"):format(revision) }
  elseif result then
    client.version = result.protocolVersion
    client.peer:notify("notifications/initialized", {})
  end
  return result, problem
end

---@param client mcp.Client
---@return table?, rpc.Error?
local function discover(client)
  client.is_stateless, client.version = true, STATELESS
  local result, problem = revisions.send(client, "server/discover", {})
  local is_offered = false
  local versions = result and result.supportedVersions or rpc.table(problem and problem.data).supported
  for _, version in ipairs(rpc.table(versions)) do
    is_offered = is_offered or version == STATELESS
  end
  if problem and is_offered then
    return revisions.send(client, "server/discover", {})
  elseif result and not is_offered then
    return nil, { code = UNSUPPORTED_VERSION, message = "it does not speak revision " .. STATELESS }
  end
  return result, problem
end

---Some stdio servers exit at any request before the handshake, so there that is tried first.
---@param client mcp.Client
---@param is_http boolean
---@return table?, rpc.Error?
function revisions.greet(client, is_http)
  local result, problem = (is_http and discover or shake_hands)(client)
  if not (problem and (problem.code or problem.status)) then
    return result, problem
  end
  local other, other_problem = (is_http and shake_hands or discover)(client)
  -- A stateless server that wants a login may refuse the handshake for being one.
  local is_second_telling = is_http and not (problem.challenge and not rpc.table(other_problem).challenge)
  return other, not other and (is_second_telling and other_problem or problem) or nil
end

return revisions
