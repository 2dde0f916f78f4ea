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
    local result = event.result or event
    native.host_event({
      type = event.type,
      id = call.id,
      name = call.name,
      args = call.args,
      text = result.text,
      is_error = result.is_error,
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

  function session.run(prompt)
    -- A cancel that came between runs is not meant for this one.
    tasks.on_signal(function() end)
    tasks.take_events(false)
    tasks.on_signal(function()
      agent:cancel()
    end)
    local outcome = tasks.run(function()
      return agent:input(prompt)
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

  function session.close()
    tasks.run(function()
      loader.run_exit_layers("exit")
    end)
    agent:close()
    paths.remove_temporary_outputs()
  end

  return session
end

---@param options { settings: table, tools: moonlet.Tool[], scripts: moonlet.Script[] }
---@return table? session
---@return string? problem
return function(options)
  for _, script in ipairs(options.scripts) do
    script.path = script.name
    script.origin = "embedded"
  end
  return tasks.run(function()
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
    local agent, why = operations.call("open")
    return agent and session_of(agent), why
  end)
end
