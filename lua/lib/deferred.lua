-- Calling deferred tools, and telling the model of tools that have come, changed or gone.

---This state key holds the index as it was last told, and `defined`: a hash, or "gone", for each tool that is not
---deferred and differs from the declared list.
local KEY = "deferred"
local HOW = "Call them through use_tool."

---@alias deferred.Index { names: string[], lines: string[] }

local deferred = {}

---@param tool { name: string, description?: string, schema?: table }
---@return string
local function definition_of(tool)
  return ("%s: %s\nArguments: %s"):format(tool.name, tool.description or "", moonlet.json.encode(tool.schema))
end

---@param call moonlet.Call to use_tool
---@return moonlet.Call call the one inside it, unless it only asks for a schema
function deferred.unwrap(call)
  while call.name == "use_tool" and type(call.args) == "table" and type(call.args.name) == "string" do
    local inner = call.args.args or call.args.arguments
    inner = type(inner) == "string" and moonlet.json.decode(inner) or inner
    if inner == moonlet.json.null or inner == "" then
      call.args = { name = call.args.name }
    end
    if type(inner) ~= "table" then
      break
    end
    call.name, call.args = call.args.name, inner
  end
  return call
end

---A layer on "deferred.describe" answers for the names that it owns.
---@param agent moonlet.Agent
---@param name string
---@return any, string?
function deferred.describe(agent, name)
  return moonlet.call("deferred.describe", { agent = agent, name = name }, function(event)
    local names = {}
    for index, tool in ipairs(agent:tools()) do
      if tool.name == event.name then
        return definition_of(tool) .. "\nTo call it, give use_tool this name and args ({} if it takes none)."
      end
      names[index] = tool.name
    end
    local suggestion = moonlet.text.suggest(event.name, names)
    local help = suggestion ~= "" and suggestion or ". The tools are: " .. table.concat(names, ", ")
    return nil, ('Unknown tool "%s"%s'):format(event.name, help)
  end)
end

---@param list string[]
---@param other string[]
---@return string[] items of the list that the other lacks
local function without(list, other)
  local is_in_other, rest = {}, {}
  for _, item in ipairs(other) do
    is_in_other[item] = true
  end
  for _, item in ipairs(list) do
    rest[#rest + 1] = not is_in_other[item] and item or nil
  end
  return rest
end

---How the tools that are not deferred differ from those that the prompt declares.
---@param agent moonlet.Agent
---@return { name: string, text?: string }[] differences with no text for a tool that is gone
---@return boolean can_dispatch whether use_tool is both declared and there
local function differences(agent)
  local declared, present, found = {}, {}, {}
  for _, tool in ipairs(agent:prompt().tools) do
    declared[tool.name] = definition_of(tool)
  end
  for _, tool in ipairs(agent:tools()) do
    local text = (declared[tool.name] or not tool.deferred) and moonlet.text.masked(definition_of(tool))
      or nil
    present[tool.name], found[#found + 1] =
      true, text ~= declared[tool.name] and { name = tool.name, text = text } or nil
  end
  for _, tool in ipairs(agent:prompt().tools) do
    found[#found + 1] = not present[tool.name] and { name = tool.name } or nil
  end
  return found, declared.use_tool ~= nil and present.use_tool == true
end

---Stores a new prompt, with the agent's tools as they are now, at the cost of the provider's cache.
---@param agent moonlet.Agent
---@param system string
function deferred.declare_anew(agent, system)
  local tools = moonlet.json.array()
  for _, tool in ipairs(agent:tools()) do
    tools[#tools + 1] = not tool.deferred
        and { name = tool.name, description = tool.description, schema = tool.schema }
      or nil
  end
  agent:append({ type = "prompt", system = system, tools = tools })
end

---@param agent moonlet.Agent
---@param index deferred.Index
function deferred.announce(agent, index)
  local found, can_dispatch = differences(agent)
  if found[1] and not can_dispatch then
    -- With no use_tool to call new tools through, the list itself must change.
    deferred.declare_anew(agent, agent:prompt().system)
    found, can_dispatch = differences(agent)
  end
  index = can_dispatch and index or { names = {}, lines = {} }
  local told = agent:state(KEY) or {}
  local told_names, told_lines, told_defined = told.names or {}, told.lines or {}, told.defined or {}
  local names, defined = without(index.names, told_names), {}
  local come, gone = without(index.lines, told_lines), without(told_lines, index.lines)
  come[#come + 1] = names[1] and table.concat(names, ", ")
  for _, tool in ipairs(found) do
    defined[tool.name] = tool.text and moonlet.hash(tool.text):sub(1, 12) or "gone"
    if defined[tool.name] ~= told_defined[tool.name] then
      table.insert(tool.text and come or gone, tool.text or tool.name)
    end
  end
  for _, name in ipairs(told_names) do
    gone[#gone + 1] = not moonlet.find("tool", name) and name or nil
  end
  for name in pairs(told_defined) do
    if not defined[name] then
      local tool = moonlet.find("tool", name)
      table.insert(tool and come or gone, tool and definition_of(tool) or name)
    end
  end

  local parts = { come[1] and ("New or changed tools. %s\n%s"):format(HOW, table.concat(come, "\n")) }
  parts[#parts + 1] = gone[1] and "These tools are gone: " .. table.concat(gone, ", ")
  if parts[1] then
    agent:append({
      type = "state",
      key = KEY,
      value = { names = index.names, lines = index.lines, defined = defined },
    })
    agent:append({ type = "user", source = "tools", text = table.concat(parts, "\n\n") })
  end
end

---@param agent moonlet.Agent
---@param index deferred.Index
---@return string? section the tools that the prompt does not mention
function deferred.carry(agent, index)
  local prompt, lines = agent:prompt(), {}
  if not prompt then
    return nil
  end
  for _, list in ipairs({ index.names, index.lines }) do
    for _, item in ipairs(list) do
      lines[#lines + 1] = not prompt.system:find(item, 1, true) and item or nil
    end
  end
  for _, tool in ipairs((differences(agent))) do
    lines[#lines + 1] = tool.text
  end
  return lines[1] and ("Tools that came later. %s\n%s"):format(HOW, table.concat(lines, "\n"))
end

return deferred
