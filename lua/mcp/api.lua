-- What other features may use of MCP.

local api = { content = require("mcp.content") }

---@param found table servers by name, as another program may have written them
---@return mcp.Definitions usable
---@return string[] problems
function api.sift(found)
  return require("mcp.config").sift(found)
end

---@param definition mcp.Definition
---@return string
function api.summary(definition)
  return require("mcp.config").summary(definition)
end

---Call this while the scripts load.
---@param pack string its name
---@param definitions mcp.Definitions
function api.add_of_pack(pack, definitions)
  require("mcp.of_packs").add(pack, definitions)
end

return api
