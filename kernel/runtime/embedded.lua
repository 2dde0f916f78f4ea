-- The Lua side of the Rust API.

local api = require("runtime.api")
local display = require("runtime.display")
local loader = require("runtime.loader")
local native = require("native")
local operations = require("runtime.operations")
local paths = require("runtime.paths")
local tasks = require("runtime.tasks")

---The host is the front end, so its layers are the innermost.
local HOST_ORDER = { order = "base" }

operations.define("main", "value", function()
  return nil, "an embedded agent has no front end"
end)
operations.define("signal", nil, function() end)

display.on_unshown(function(event)
  local is_subagent = event.agent and event.agent.options.parent
  if native.host_event and (event.type == "notice" or not is_subagent) then
    local call = event.call or {}
    local result = event.result or event.reply or event
    native.host_event({
      type = event.type,
      id = call.id,
      name = call.name,
      args = call.args,
      text = result.text,
      is_error = result.is_error,
      model = event.type == "request" and event.model.name or nil,
      usage = result.usage,
    })
  end
end)

---@param definitions moonlet.Tool[]
local function register(definitions)
  for number, definition in ipairs(definitions) do
    function definition.run(args)
      return tasks.await(native.host_tool(number, args))
    end
    api.tool(definition)
  end
  operations.on("ask", function(event, proceed)
    if event.kind == "approval" and native.host_approve then
      return native.host_approve(event.call.name, event.call.args) and "yes" or "no"
    end
    return proceed(event)
  end, HOST_ORDER)
end

---@param agent moonlet.Agent
---@return table
local function session_of(agent)
  local session = {}

  ---@param message string|moonlet.Message
  function session.run(message)
    -- A cancel that came between runs is not meant for this one.
    tasks.on_signal(function() end)
    tasks.take_events(false)
    tasks.on_signal(function()
      agent:cancel()
    end)
    local outcome = tasks.run(function()
      return agent:input(message)
    end)
    if outcome.agent and outcome.agent ~= agent then
      agent:close()
      agent = outcome.agent
    end
    local report = { session_id = agent.id }
    for _, field in ipairs({ "status", "kind", "text", "error", "turns", "usage" }) do
      report[field] = outcome[field]
    end
    return report
  end

  ---@return table[] messages in which a reply's calls follow its text
  function session.messages()
    local messages = api.json.array()
    for _, entry in ipairs(agent:entries()) do
      local calls = entry.calls or {}
      if entry.text ~= "" or not calls[1] then
        entry.images, entry.details, entry.replay, entry.calls = nil, nil, nil, nil
        table.insert(messages, entry)
      end
      for _, call in ipairs(calls) do
        table.insert(messages, { type = "call", id = call.id, name = call.name, args = call.args })
      end
    end
    return messages
  end

  function session.close()
    tasks.run(function()
      loader.run_exit_layers("exit")
    end)
    agent:close()
    paths.remove_temporary_outputs()
  end

  return session
end

---@alias runtime.HostOptions { settings: table, tools: moonlet.Tool[], scripts: moonlet.Script[], is_hermetic: boolean }

---MOONLET_* variables are the user's settings in another form, so scripts find none. Each agent has its own `os`.
local function hide_settings_variables()
  local getenv = os.getenv
  rawset(os, "getenv", function(name)
    return not name:find("^MOONLET_") and getenv(name) or nil
  end)
end

---@param options runtime.HostOptions
---@return moonlet.Agent? agent
---@return string? problem
local function open(options)
  if options.is_hermetic then
    hide_settings_variables()
    local is_made, why = paths.leave_users_folders()
    if not is_made then
      return nil, "can't make the agent's folder: " .. why
    end
  end
  local load = loader.boot({
    settings = options.settings,
    scripts = options.scripts,
    register = function()
      register(options.tools)
    end,
  })
  tasks.guard()
  local problem = load.problems[1] or load.failures[1]
  if problem then
    return nil, problem
  end
  return operations.call("open")
end

---@param options runtime.HostOptions
---@return table? session
---@return string? problem
return function(options)
  for _, script in ipairs(options.scripts) do
    script.path = script.name
    script.origin = "embedded"
  end
  local agent, problem = tasks.run(function()
    return open(options)
  end)
  if not agent then
    paths.remove_temporary_outputs()
  end
  return agent and session_of(agent), problem
end
