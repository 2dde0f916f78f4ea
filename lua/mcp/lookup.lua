-- How a model finds a server's tools: a line in the prompt, a list when it asks, a definition when it names one.

local servers = require("mcp.servers")
local tools = require("mcp.tools")

local lookup = {}

---Whether an agent's tool list could take in any of the server's.
---@param agent? moonlet.Agent
---@param server mcp.Server
---@return boolean
local function is_open_to(agent, server)
  local is_open, own = not (agent and agent.options.tools), server.prefix .. "__"
  for _, pattern in ipairs(agent and agent.options.tools or {}) do
    local negation, glob = pattern:match("^(!?)(.*)$")
    if moonlet.text.glob(glob, own) or pattern:sub(1, #own) == own then
      is_open = negation == ""
    end
  end
  return is_open
end

---A tool has to be known before the gate can judge its call. So a rule that denies all of a server is applied
---here, lest the server be started for nothing.
---@param server mcp.Server
---@return string? refusal
local function denial(server)
  local access = { readonly = true, reads = {}, writes = {}, commands = {}, hosts = { server.host } }
  local any_call = { name = server.prefix .. "__", args = {}, access = access }
  local rule = require("permissions.api").denying_rule(any_call)
  return rule and ('Permission denied: the deny rule %s covers the MCP server "%s"'):format(rule, server.name)
end

---Defines a tool, or all of them: from the cache if that will do, and else by asking the server.
---@param server mcp.Server
---@param name? string
---@return string? problem
local function learn(server, name)
  local client, is_known = server:running(), server:recall() and (not name or moonlet.find("tool", name))
  if not is_known or (client and client.has_changed) then
    return denial(server) or select(2, server:connect())
  end
end

---@param call moonlet.Call
---@return string? problem
function lookup.prepare(call)
  local server = servers.owner(call.name)
  if server and is_open_to(call.agent, server) then
    return learn(server, call.name ~= server.prefix and call.name or nil)
  end
end

---Defines a prompt's command, if a server has it.
---@param name string
---@return string? problem
function lookup.prepare_command(name)
  local server = servers.owner(name)
  return server and select(2, server:connect())
end

---@param agent moonlet.Agent
---@param name string
---@return moonlet.Result? result nil if this is no server's name, or is a tool that is now defined
function lookup.describe(agent, name)
  local server = servers.owner(name) or not moonlet.find("tool", name) and servers.owner("mcp__" .. name)
  if not (server and is_open_to(agent, server)) then
    return nil
  end
  local is_tool = name:find("^mcp__.-__.*[^_*]")
  local problem = denial(server) or learn(server, is_tool and name or nil)
  if problem then
    return { text = problem, is_error = true }
  end
  return not is_tool and { text = tools.introduction(server, agent) } or nil
end

---Names each server in place of its tools, so that the prompt is the same whether or not it has run.
---@param index { agent?: moonlet.Agent, names: string[], lines: string[] }
function lookup.add_to_index(index)
  for position = #index.names, 1, -1 do
    local name = index.names[position]
    local server = servers.owner(name)
    if server and (name == server.prefix or server.originals[name]) then
      table.remove(index.names, position)
    end
  end
  for _, server in ipairs(servers.list()) do
    if not server.is_disabled and is_open_to(index.agent, server) then
      table.insert(index.lines, server.prefix .. " (an MCP server; its name lists its tools)")
    end
  end
end

return lookup
