-- Deferred tools. The prompt has only their names, and use_tool describes and calls them.
-- Tools that come later arrive the same way, so that the declared list, and the provider's cache, stay as they are.

---What the prompt says of an agent's deferred tools. A layer on "deferred.index" may take names out and add lines.
---@param agent moonlet.Agent
---@return { names: string[], lines: string[] }
local function index_for(agent)
  local index = { agent = agent, names = {}, lines = {} }
  for _, tool in ipairs(agent and agent:tools() or moonlet.list("tool")) do
    index.names[#index.names + 1] = tool.deferred and tool.name or nil
  end
  moonlet.call("deferred.index", index)
  return index
end

local function define()
  moonlet.tool({
    name = "use_tool",
    description = "Call a tool that is only named in the prompt or a message. Leave out args to get its schema.",
    params = { name = "string", args = "object?" },
    readonly = true,
    run = function(args, call)
      return require("deferred").describe(call.agent, args.name)
    end,
  })
end

if require("profile").includes("full") then
  define()
else
  moonlet.on("start", function(event, proceed)
    proceed(event)
    local index = index_for(event.agent)
    if index.names[1] or index.lines[1] then
      define()
    end
  end)
end

-- Outside the other layers, so that they, and the gate, see the real call.
moonlet.on("parse", function(call, proceed)
  return proceed(call.name == "use_tool" and require("deferred").unwrap(call) or call)
end, { order = 50 })

---The tools that each agent had when it was last told of them.
---@type table<moonlet.Agent, moonlet.Tool[]?>
local told = setmetatable({}, { __mode = "k" })

moonlet.on("prompt", function(event, proceed)
  local system, why = proceed(event)
  local index, has_use_tool = index_for(event.agent), false
  told[event.agent] = event.agent:tools()
  for _, tool in ipairs(told[event.agent]) do
    has_use_tool = has_use_tool or tool.name == "use_tool"
  end
  if not (system and has_use_tool and (index.names[1] or index.lines[1])) then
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

---@param event table
---@param proceed function
local function announce_changes(event, proceed)
  local agent = event.agent
  local before, tools = told[agent], agent:tools()
  local is_same = before and #before == #tools
  for position, tool in ipairs(is_same and before or {}) do
    is_same = is_same and tool == tools[position]
  end
  if not (is_same or event.extra) and agent:prompt() then
    told[agent] = tools
    require("deferred").announce(agent, index_for(agent))
  end
  return proceed(event)
end
-- Before a run, so that the user's words come last; before a request, for a tool that the run itself made.
moonlet.on("run", announce_changes)
moonlet.on("model", announce_changes, { order = 50 })

moonlet.on("context.carry", function(event, proceed)
  event.sections[#event.sections + 1] = require("deferred").carry(event.agent, index_for(event.agent))
  return proceed(event)
end)
