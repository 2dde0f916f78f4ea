-- Deferred tools. The prompt has only their names, and use_tool describes and calls them.
-- Tools that come later arrive the same way, so that the declared list, and the provider's cache, stay as they are.

---What the prompt says of an agent's deferred tools. A layer on "deferred.index" may take names out and add lines.
---@param agent moonlet.Agent
---@return { names: string[], lines: string[] }
local function index_for(agent)
  local index = { agent = agent, names = {}, lines = {} }
  local is_declared = {}
  for _, tool in ipairs(agent and moonlet.call("declare", { agent = agent }) or {}) do
    is_declared[tool.name] = true
  end
  for _, tool in ipairs(agent and agent:tools() or moonlet.list("tool")) do
    if tool.deferred and not is_declared[tool.name] then
      table.insert(index.names, tool.name)
    end
  end
  moonlet.call("deferred.index", index)
  return index
end

---@param index deferred.Index
---@return boolean
local function is_empty(index)
  return not (index.names[1] or index.lines[1])
end

local function define()
  moonlet.tool({
    name = "use_tool",
    description = "Call a tool that is only named in the prompt or a message. Leave out args to get its schema.",
    params = { name = "string", args = "object?" },
    readonly = true,
    run = function(args, call)
      return require("deferred_tools.lookup").describe(call.agent, args.name)
    end,
  })
end

if require("std.profile").includes("full") then
  define()
else
  moonlet.on("start", function(event, proceed)
    proceed(event)
    if not is_empty(index_for(event.agent)) then
      define()
    end
  end)
end

-- Outside the other layers, so that they, and the gate, see the real call.
moonlet.on("parse", function(call, proceed)
  if call.name == "use_tool" then
    call = require("deferred_tools.lookup").unwrap(call)
  end
  return proceed(call)
end, { order = "deferred_tools" })

---The tools that each agent had when it was last told of them.
---@type table<moonlet.Agent, moonlet.Tool[]?>
local told = setmetatable({}, { __mode = "k" })

---@param tools moonlet.Tool[]
---@return boolean
local function has_use_tool(tools)
  for _, tool in ipairs(tools) do
    if tool.name == "use_tool" then
      return true
    end
  end
  return false
end

moonlet.on("prompt", function(event, proceed)
  local system, why = proceed(event)
  local index = index_for(event.agent)
  told[event.agent] = event.agent:tools()
  if not system or is_empty(index) or not has_use_tool(told[event.agent]) then
    -- This prompt may replace one that had an index.
    if system and event.agent:state("deferred") then
      event.agent:append({ type = "state", key = "deferred" })
    end
    return system, why
  end
  event.agent:append({
    type = "state",
    key = "deferred",
    value = { names = index.names, lines = index.lines },
  })
  local heading = "\n\nMore tools, through use_tool: " .. table.concat(index.names, ", ")
  return system .. table.concat({ heading, table.unpack(index.lines) }, "\n")
end)

---@param before? moonlet.Tool[]
---@param now moonlet.Tool[]
---@return boolean
local function are_same(before, now)
  if not before or #before ~= #now then
    return false
  end
  for position, tool in ipairs(before) do
    if tool ~= now[position] then
      return false
    end
  end
  return true
end

---@param event table
---@param proceed function
local function announce_changes(event, proceed)
  local agent = event.agent
  local tools = agent:tools()
  if not event.extra and not are_same(told[agent], tools) and agent:prompt() then
    told[agent] = tools
    require("deferred_tools.lookup").announce(agent, index_for(agent))
  end
  return proceed(event)
end
-- Before a run, so that the user's words come last; before a request, for a tool that the run itself made.
moonlet.on("run", announce_changes)
moonlet.on("model", announce_changes, { order = "prepare" })

moonlet.on("context.carry", function(event, proceed)
  local section = require("deferred_tools.lookup").carry(event.agent, index_for(event.agent))
  if section then
    table.insert(event.sections, section)
  end
  return proceed(event)
end)
