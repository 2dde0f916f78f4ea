-- A session's process. The router sends it the request that opens the session, then all that concerns that session.

local Session = require("acp.session")
local rpc = require("std.rpc")
local wire = require("acp.wire")

local json = moonlet.json

local EXIT_USAGE = 2
local METHODS = {
  ["session/prompt"] = Session.prompt,
  ["session/cancel"] = Session.cancel,
  ["session/set_mode"] = Session.set_mode,
  ["session/set_config_option"] = Session.set_option,
}

---@param list any ACP's `[{name, value}]`
---@return table
local function by_name(list)
  local values = {}
  for _, pair in ipairs(rpc.table(list)) do
    values[tostring(rpc.table(pair).name)] = rpc.table(pair).value
  end
  return values
end

---What the prompt says of each server beside its name, by the prefix of its tools.
---@type table<string, string?>
local hints = {}

---@param index { lines: string[] }
---@param proceed function
local function add_hints(index, proceed)
  for position, line in ipairs(index.lines) do
    local hint = hints[line:match("^%S+")]
    index.lines[position] = hint and line .. ": " .. hint or line
  end
  return proceed(index)
end

---@param listed any the editor's `mcpServers`
---@return true?, string?
local function attach_servers(listed)
  local servers = {}
  for _, given in ipairs(rpc.table(listed)) do
    local server = rpc.table(given)
    local definition = { type = server.type, command = server.command, args = server.args, url = server.url }
    definition.env, definition.headers = by_name(server.env), by_name(server.headers)
    local wishes = rpc.table(rpc.table(server._meta).moonlet)
    definition.timeout, definition.startup_timeout = wishes.timeout, wishes.timeout
    hints["mcp__" .. tostring(server.name)] = rpc.string(wishes.hint)
    servers[tostring(server.name)] = definition
  end
  return moonlet.call("mcp.attach", { servers = servers }, function()
    if next(servers) then
      warn(
        "the editor's MCP servers are not used, because this profile or the disable setting leaves MCP out"
      )
    end
    return true
  end)
end

---@param request table
---@return moonlet.Agent?, rpc.Error?
local function open_agent(request)
  local id, stored = rpc.table(request.params).sessionId, nil
  if request.method ~= "session/new" then
    stored = rpc.string(id) and require("sessions.api").find(id)
    if not stored or stored.id ~= id then
      return nil,
        { code = wire.NOT_FOUND, message = "there is no stored session " .. json.encode(id or json.null) }
    end
  end
  -- The editor says which session it wants.
  moonlet.settings.resume, moonlet.settings.continue = nil, nil
  local agent, why = moonlet.call("open", {}, stored and function()
    return require("sessions.api").open(stored)
  end or nil)
  return agent, not agent and { message = why } or nil
end

---@param failure? string what is wrong with the settings or the scripts
---@param notices table[]
---@param is_literal boolean
---@return integer exit_code
return function(failure, notices, is_literal)
  moonlet.on("deferred.index", add_hints, { order = "inner" })
  local stdio = moonlet.stdio()
  ---@type acp.Session
  local session
  local peer = rpc.peer({
    send = function(message)
      -- The first line break ends whatever a script has left on standard output.
      return stdio:write("\n" .. json.encode(message) .. "\n")
    end,
    on_request = function(method, params)
      return METHODS[method](session, params)
    end,
    on_notification = function(method)
      -- In a task, so that it comes after a prompt that was read just before.
      moonlet.spawn(function()
        return method == "session/cancel" and session:cancel()
      end)
    end,
  })

  ---@param request table
  ---@return table?, rpc.Error?
  local function open(request)
    if failure then
      return nil, { message = moonlet.text.masked(failure) }
    elseif session and session.turn then
      return nil, Session.BUSY
    end
    local is_attached, why = attach_servers(request.params.mcpServers)
    if not is_attached then
      return nil, { code = rpc.INVALID_PARAMS, message = "mcpServers: " .. why }
    elseif not session then
      local agent, problem = open_agent(request)
      if not agent then
        return nil, problem
      end
      session = Session.new(peer, agent, notices)
      session.is_literal = is_literal
    end
    return session:introduce(request.method)
  end

  for line in wire.lines(stdio) do
    local message = rpc.table(line and json.decode(line))
    if wire.OPENS[message.method] then
      -- Not in a task: what follows needs the session.
      peer.send(rpc.response(message.id, open(message)))
      if not session then
        return EXIT_USAGE
      end
      session:report_changes()
    else
      peer:receive(message)
    end
  end

  -- What was read last has not begun yet.
  moonlet.sleep(0)
  if session then
    session:cancel()
    while next(peer.handlers) do
      next(peer.handlers):wait()
    end
    session.agent:close()
  end
  return 0
end
