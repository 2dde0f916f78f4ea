-- --tools: every agent of this process has only the chosen tools.

local lists = require("std.lists")
local tool_names = require("std.tool_names")

local WILDCARD = "[*?[{]"

---@type table<moonlet.Agent, one_shot.Choice?>
local choices = moonlet.store.tool_choices or setmetatable({}, { __mode = "k" })
moonlet.store.tool_choices = choices

---Call this when the scripts have loaded, since one may have a tool under a name of Claude Code's.
---@param written string[]
---@return string[] patterns in the form of an agent's `tools`
local function patterns_of(written)
  local patterns = {}
  for negation, name in table.concat(written, " "):gmatch("(!?)(%S+)") do
    name = moonlet.find("tool", name) and name or tool_names.native(name)
    table.insert(patterns, negation .. name)
    if name:find("^mcp__") and not name:find("^mcp__.-__") then
      table.insert(patterns, negation .. name .. "__*")
    end
  end
  if #patterns == 1 and patterns[1] == "none" then
    return {}
  elseif patterns[1] and patterns[1]:find("^!") then
    table.insert(patterns, 1, "*")
  end
  return patterns
end

---@param patterns string[]
---@return table<string, true?> those that name one tool, which is not an MCP server's
local function named_in(patterns)
  local is_named = {}
  for _, pattern in ipairs(patterns) do
    is_named[pattern] = not (pattern:find(WILDCARD) or pattern:find("^mcp__")) or nil
  end
  return is_named
end

---@param tools moonlet.Tool[]
---@return string[]
local function names_of(tools)
  local names = {}
  for index, tool in ipairs(tools) do
    names[index] = tool.name
  end
  return names
end

---The defined tools, and the names that stand for many, such as an MCP server's. No server is started for this.
---@return string[]
local function known_names()
  local names, index = names_of(moonlet.list("tool")), { names = {}, lines = {} }
  moonlet.call("deferred.index", index)
  local groups = {}
  for _, line in ipairs(index.lines) do
    groups[#groups + 1] = line:match("^[%w_-]+")
  end
  return lists.extend(names, lists.without(groups, names))
end

---@param patterns string[]
---@return string? problem
local function find_unknown(patterns)
  local known = known_names()
  for _, pattern in ipairs(patterns) do
    local name = pattern:gsub("^!", "")
    local wanted = name:match("^(mcp__.-)__") or name
    local is_known = wanted == "mcp__*"
      or lists.find(known, function(other)
        local may_be_a_servers = name:find("^%*") and other:find("^mcp__")
        return may_be_a_servers or moonlet.text.glob(wanted, other) or moonlet.text.glob(name, other)
      end)
    if name:find("(", 1, true) then
      return "--tools takes names alone; a rule such as Bash(git *) is for --allow and --deny"
    elseif not is_known then
      local advice = moonlet.text.suggest(wanted, known)
      advice = advice ~= "" and advice or ("; give none, or some of %s"):format(table.concat(known, ", "))
      return ('--tools: there is no tool "%s"%s'):format(name, advice)
    end
  end
end

---A deferred tool that was chosen by its name is declared. One that a glob or a server brings needs use_tool.
---@param agent moonlet.Agent whose `tools` are the patterns
---@param is_named table<string, true?>
---@return boolean
local function needs_use_tool(agent, is_named)
  local index = { agent = agent, names = {}, lines = {} }
  for _, tool in ipairs(agent:tools()) do
    index.names[#index.names + 1] = tool.deferred and not is_named[tool.name] and tool.name or nil
  end
  moonlet.call("deferred.index", index)
  return (index.names[1] or index.lines[1]) ~= nil
end

---Whether every name that fits one glob fits another. Where that is hard to tell, the answer is no.
---@param wide string
---@param narrow string
---@return boolean
local function covers(wide, narrow)
  return wide == "*" or not (wide .. narrow):find("[?[{]") and moonlet.text.glob(wide, narrow)
end

---Patterns for the tools that two lists agree on and that are not defined yet, as an MCP server's are until first used.
---@param chosen string[]
---@param own string[]
---@return string[]
local function common_patterns(chosen, own)
  local negations = lists.filter(own, function(pattern)
    return pattern:find("^!") ~= nil
  end)
  local common, wanted = {}, lists.without(own, negations)
  for _, pattern in ipairs(chosen) do
    if pattern:find("^!") then
      table.insert(common, pattern)
    else
      for _, other in ipairs(wanted) do
        common[#common + 1] = covers(other, pattern) and pattern or covers(pattern, other) and other or nil
      end
    end
  end
  return lists.extend(common, negations)
end

---@param written string[] the setting
return function(written)
  -- By now the `start` layers have defined their tools.
  moonlet.on("open", function(event, proceed)
    local problem = find_unknown(patterns_of(written))
    if problem then
      return nil, problem
    end
    return proceed(event)
  end, { order = "outer" })

  moonlet.on("agent.new", function(event, proceed)
    local agent, patterns = event.agent, patterns_of(written)
    local own = agent.options.tools
    local own_names = own and names_of(agent:tools())
    agent.options.tools = { table.unpack(patterns) }
    if needs_use_tool(agent, named_in(patterns)) then
      table.insert(agent.options.tools, 1, "use_tool")
    end
    if own then
      local in_both = lists.without(own_names, lists.without(own_names, names_of(agent:tools())))
      agent.options.tools = lists.extend(common_patterns(agent.options.tools, own), in_both)
    end
    choices[agent] = { patterns = table.concat(patterns, ","), is_whole = not own }
    return proceed(event)
  end)

  -- Outside the small profile's layer, which would hide most tools from the model.
  moonlet.on("declare", function(event, proceed)
    local declared, is_named = proceed(event), named_in(patterns_of(written))
    local has = lists.set(table.concat(names_of(declared), " "))
    for _, tool in ipairs(event.agent:tools()) do
      declared[#declared + 1] = is_named[tool.name] and not has[tool.name] and tool or nil
    end
    return declared
  end, { order = "outer" })

  -- Between runs no model is at work, so a call is the user's own, as with `@file` or `!command`.
  moonlet.on("parse", function(call, proceed)
    local choice = choices[call.agent]
    call.is_users_own = call.nested and choice and choice.is_whole and not call.agent:is_running()
    return proceed(call)
  end, { order = "outer" })
end
