-- MCP servers. The prompt has only their names; a server starts, and its tools are defined, when one is first named.

require("mcp.settings")

-- A stored login is known by its shape, since another process may renew it at any time.
moonlet.mask({ pattern = [[(?-u)mcp-login:\w+=[\w%&=.~-]+]], prefixes = { "mcp-login:" } })

---Where the project's .mcp.json is, if it has one.
---@type string?
local folder

-- The packs, which load later, name theirs anew.
moonlet.store.plugin_servers = nil

---@return any
local function has_servers()
  return moonlet.store.mcp or folder or moonlet.store.plugin_servers or next(moonlet.settings.mcpServers)
end

moonlet.on("start", function(event, proceed)
  local place = require("project.api").original()
  local own, repo = place.project, place.repo
  folder = moonlet.fs.stat(own .. "/.mcp.json") and own
    or repo and repo ~= own and moonlet.fs.stat(repo .. "/.mcp.json") and repo
    or nil
  if has_servers() and not (moonlet.settings.help or moonlet.settings.version) then
    require("mcp.project").admit(folder)
    require("mcp.of_packs").settle_names(require("mcp.project").servers)
  end
  -- The first claim fixes what --trust covers, which must not be a file that a command plants later.
  moonlet.trust({ name = "mcp", content = "" })
  return proceed(event)
end)

moonlet.on("deferred.index", function(index, proceed)
  if has_servers() then
    require("mcp.lookup").add_to_index(index)
  end
  return proceed(index)
end)

moonlet.on("deferred.describe", function(event, proceed)
  event.name = event.name:find("^mcp__") and require("std.tool_names").native(event.name) or event.name
  local result = has_servers() and require("mcp.lookup").describe(event.agent, event.name)
  if result then
    return result
  end
  return proceed(event)
end)

moonlet.on("parse", function(call, proceed)
  if not tostring(call.name):find("^mcp__") then
    return proceed(call)
  end
  call.name = require("std.tool_names").native(call.name)
  local problem = require("mcp.lookup").prepare(call)
  if problem then
    return nil, problem
  end
  return proceed(call)
end, { order = "mcp" })

moonlet.on("input", function(event, proceed)
  local name = event.text:match("^/(mcp__[%w_-]+)")
  local problem = name and require("mcp.lookup").prepare_command(name)
  if problem then
    return nil, problem
  end
  return proceed(event)
end)

-- A front end runs this to add servers of its own, and to have the cached prompts defined as commands.
moonlet.on("mcp.attach", function(event)
  if next(event.servers) or has_servers() then
    return require("mcp.servers").attach(event.servers)
  end
  return true
end)

---@type string[]
local shell_words = {}

moonlet.on("main", function(event, proceed)
  shell_words = event.words or {}
  if moonlet.term.interactive and not event.problem then
    moonlet.call("mcp.attach", { servers = {} })
  end
  return proceed(event)
end)

moonlet.on("exit", function(event, proceed)
  if moonlet.store.mcp and event.reason ~= "reload" then
    require("mcp.servers").stop_all()
  end
  return proceed(event)
end)

moonlet.command({
  name = "mcp",
  usage = "[add|remove|login|tools|call|...]",
  group = "Connect",
  description = "List, add, remove, log in to or call MCP servers.",
  complete = function(text)
    return require("mcp.command").complete(text)
  end,
  run = function(text, agent)
    return require("mcp.command").run(text, agent, shell_words)
  end,
})
