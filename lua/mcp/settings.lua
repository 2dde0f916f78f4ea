-- The settings of MCP.

moonlet.setting({
  name = "mcpServers",
  type = "table",
  secret = true,
  description = "MCP servers, by name",
  check = function(definitions)
    return require("mcp.config").check(definitions)
  end,
  merge = function(weaker, stronger)
    return require("mcp.config").merge(weaker, stronger)
  end,
})
