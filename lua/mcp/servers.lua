-- All the servers. They live in the store, so that a reload leaves those that did not change running.

local Server = require("mcp.server")
local config = require("mcp.config")

moonlet.store.mcp = moonlet.store.mcp or { servers = {}, of_editor = {} }
---@type { servers: mcp.Server[], of_editor: mcp.Definitions }
local state = moonlet.store.mcp
local is_current = false

local servers = {}

---A later source replaces a server whole. A `disabled` in config.json holds for all of that name.
---@return table<string, { definition: mcp.Definition, origin: mcp.Origin, is_disabled: boolean }>
local function gather()
  local gathered, configured = {}, moonlet.settings.mcpServers
  local sources = {
    pack = require("mcp.of_packs").servers,
    ["config.json"] = configured,
    [".mcp.json"] = require("mcp.project").servers,
    editor = state.of_editor,
  }
  for _, origin in ipairs({ "pack", "config.json", ".mcp.json", "editor" }) do
    for name, definition in pairs(sources[origin]) do
      local switch = configured[name] and configured[name].disabled
      if config.is_whole(definition) then
        local is_disabled = switch or switch == nil and definition.disabled == true
        gathered[name] = { definition = definition, origin = origin, is_disabled = is_disabled }
      end
    end
  end
  return gathered
end

---Brings the servers in line with their definitions.
function servers.update()
  local gathered, names, old, prefixes = gather(), {}, {}, {}
  for name in pairs(gathered) do
    names[#names + 1] = name
  end
  table.sort(names)
  for _, server in ipairs(state.servers) do
    old[server.key] = server
  end
  state.servers, is_current = {}, true
  for index, name in ipairs(names) do
    local entry = gathered[name]
    local server = Server.new(name, entry.definition, entry.origin, prefixes)
    server.is_disabled = entry.is_disabled
    if old[server.key] and old[server.key].is_disabled == server.is_disabled then
      server, old[server.key] = old[server.key], nil
    end
    config.mask_secrets(server.definition)
    if not server.is_disabled then
      server:open()
    end
    state.servers[index] = server
  end
  for _, server in pairs(old) do
    server:retire()
  end
end

---@return mcp.Server[] by_name
function servers.list()
  if not is_current then
    servers.update()
  end
  return state.servers
end

---The server to which the name of a tool or a command belongs.
---@param name string
---@return mcp.Server?
function servers.owner(name)
  local prefix = name:match("^(mcp__.-)__") or name
  for _, server in ipairs(servers.list()) do
    if server.prefix == prefix then
      return server
    end
  end
end

---@param definitions mcp.Definitions
---@return true?, string?
function servers.attach(definitions)
  local fits, why = config.check(definitions)
  if not fits then
    return nil, why
  end
  state.of_editor = definitions
  servers.update()
  for _, server in ipairs(state.servers) do
    server:recall()
  end
  return true
end

function servers.stop_all()
  local stopping = {}
  for index, server in ipairs(state.servers) do
    stopping[index] = moonlet.spawn(function()
      server:stop()
    end)
  end
  for _, task in ipairs(stopping) do
    task:wait()
  end
end

return servers
