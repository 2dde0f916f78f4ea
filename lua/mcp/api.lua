-- What other features may use of MCP.

return {
  content = require("mcp.content"),
}
