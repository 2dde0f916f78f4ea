-- What comes before a session: saying what moonlet can do, and signing in.

local rpc = require("std.rpc")
local wire = require("acp.wire")

---The editor adds `args` to its own command line for moonlet, and runs that in a terminal.
local IN_A_TERMINAL = {
  type = "terminal",
  id = "login",
  name = "Log in",
  description = "Choose a provider and enter its key.",
  args = { "login" },
}
local STORED = {
  id = "stored-key",
  name = "Use a stored key",
  description = "Run `moonlet /login` in a terminal first, or give the agent a variable such as ANTHROPIC_API_KEY.",
}

local greeting = {}

---@param params table
---@return table
function greeting.initialize(params)
  local has_terminal = rpc.table(rpc.table(params.clientCapabilities).auth).terminal == true
  return {
    protocolVersion = 1,
    agentInfo = { name = "moonlet", version = moonlet.version },
    authMethods = has_terminal and { IN_A_TERMINAL, STORED } or { STORED },
    agentCapabilities = {
      loadSession = true,
      promptCapabilities = { image = true, embeddedContext = true },
      mcpCapabilities = { http = true, sse = true },
      sessionCapabilities = { list = {}, resume = {}, close = {} },
    },
  }
end

---@param params table
---@return table?, rpc.Error?
function greeting.authenticate(params)
  if params.methodId ~= STORED.id and params.methodId ~= IN_A_TERMINAL.id then
    return nil, { code = rpc.INVALID_PARAMS, message = ('"methodId" must be "%s"'):format(STORED.id) }
  end
  require("models.api").forget()
  local problem = wire.lack_of_key(moonlet.call("choose", {}))
  return not problem and {} or nil, problem
end

return greeting
