-- The servers that installed packs bring.

local of_packs = {
  ---@type mcp.Definitions
  servers = {},
}

---A server keeps its name, unless the user or an earlier pack has one of that name.
---@param pack string
---@param definitions mcp.Definitions
function of_packs.add(pack, definitions)
  local config, prefixes = require("mcp.config"), moonlet.store.plugin_servers or {}
  for name, definition in pairs(definitions) do
    local is_taken = of_packs.servers[name]
      or config.is_whole((moonlet.settings.mcpServers or {})[name] or {})
    local own_name = is_taken and pack .. "-" .. name or name
    of_packs.servers[own_name] = definition
    table.insert(prefixes, {
      ours = require("mcp.server").new(own_name, definition, "pack", {}).prefix,
      theirs = ("mcp__plugin_%s_%s"):format(pack, name):gsub("[^%w_-]", "_"),
    })
    moonlet.store.plugin_servers = prefixes
  end
end

return of_packs
