-- The servers that installed packs bring.

local of_packs = {
  ---@type mcp.Definitions
  servers = {},
}

---@type { pack: string, name: string, definition: mcp.Definition }[]
local added = {}

---@param pack string
---@param definitions mcp.Definitions
function of_packs.add(pack, definitions)
  for name, definition in pairs(definitions) do
    table.insert(added, { pack = pack, name = name, definition = definition })
    moonlet.store.plugin_servers = {}
  end
end

---A server keeps its name, unless the user, the project or an earlier pack has one of that name.
---@param of_project mcp.Definitions
function of_packs.settle_names(of_project)
  for _, each in ipairs(added) do
    local other = of_packs.servers[each.name]
      or of_project[each.name]
      or moonlet.settings.mcpServers[each.name]
    local name = other and require("mcp.config").is_whole(other) and each.pack .. "-" .. each.name
      or each.name
    of_packs.servers[name] = each.definition
    table.insert(moonlet.store.plugin_servers, {
      ours = require("mcp.server").new(name, each.definition, "pack", {}).prefix,
      theirs = ("mcp__plugin_%s_%s"):format(each.pack, each.name):gsub("[^%w_-]", "_"),
    })
  end
end

return of_packs
