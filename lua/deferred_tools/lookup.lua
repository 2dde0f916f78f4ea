-- Calling deferred tools, and telling the model of tools that have come, changed or gone.

local without = require("std.lists").without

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
    if type(inner) == "string" then
      inner = moonlet.json.decode(inner) or inner
    end
    if inner == moonlet.json.null or inner == "" then
      call.args = { name = call.args.name }
    end
    if type(inner) ~= "table" then
      break
    end
    call.name = call.args.name
    call.args = inner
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
    local help = moonlet.text.suggest(event.name, names)
    if help == "" then
      help = ". The tools are: " .. table.concat(names, ", ")
    end
    return nil, ('Unknown tool "%s"%s'):format(event.name, help)
  end)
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
  local is_due = {}
  for _, tool in ipairs(moonlet.call("declare", { agent = agent })) do
    is_due[tool.name] = true
  end
  for _, tool in ipairs(agent:tools()) do
    present[tool.name] = true
    if declared[tool.name] or is_due[tool.name] then
      local text = moonlet.text.masked(definition_of(tool))
      if text ~= declared[tool.name] then
        table.insert(found, { name = tool.name, text = text })
      end
    end
  end
  for _, tool in ipairs(agent:prompt().tools) do
    if not present[tool.name] then
      table.insert(found, { name = tool.name })
    end
  end
  return found, declared.use_tool ~= nil and present.use_tool == true
end

---Stores a new prompt, with the agent's tools as they are now, at the cost of the provider's cache.
---@param agent moonlet.Agent
---@param system string
function deferred.declare_anew(agent, system)
  local tools = moonlet.json.array()
  for index, tool in ipairs(moonlet.call("declare", { agent = agent })) do
    tools[index] = { name = tool.name, description = tool.description, schema = tool.schema }
  end
  agent:append({ type = "prompt", system = system, tools = tools })
end

---@param told { names?: string[], lines?: string[], defined?: table<string, string> } see `KEY`
---@param index deferred.Index
---@param found { name: string, text?: string }[] see `differences`
---@return string[] come
---@return string[] gone
---@return table<string, string> defined
local function changes_since(told, index, found)
  local told_names = told.names or {}
  local told_lines = told.lines or {}
  local told_defined = told.defined or {}
  local come = without(index.lines, told_lines)
  local gone = without(told_lines, index.lines)
  local new_names = without(index.names, told_names)
  if new_names[1] then
    table.insert(come, table.concat(new_names, ", "))
  end

  local defined = {}
  for _, tool in ipairs(found) do
    defined[tool.name] = tool.text and moonlet.hash(tool.text):sub(1, 12) or "gone"
    local is_news = defined[tool.name] ~= told_defined[tool.name]
    if is_news and tool.text then
      table.insert(come, tool.text)
    elseif is_news then
      table.insert(gone, tool.name)
    end
  end
  for _, name in ipairs(told_names) do
    if not moonlet.find("tool", name) then
      table.insert(gone, name)
    end
  end
  -- A tool that differs no longer is back as it was declared, or was never declared and has gone.
  for name in pairs(told_defined) do
    if not defined[name] then
      local tool = moonlet.find("tool", name)
      if tool then
        table.insert(come, definition_of(tool))
      else
        table.insert(gone, name)
      end
    end
  end
  return come, gone, defined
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
  if not can_dispatch then
    index = { names = {}, lines = {} }
  end
  local come, gone, defined = changes_since(agent:state(KEY) or {}, index, found)
  local parts = {}
  if come[1] then
    table.insert(parts, ("New or changed tools. %s\n%s"):format(HOW, table.concat(come, "\n")))
  end
  if gone[1] then
    table.insert(parts, "These tools are gone: " .. table.concat(gone, ", "))
  end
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
  local prompt = agent:prompt()
  if not prompt then
    return nil
  end
  local lines = {}
  for _, list in ipairs({ index.names, index.lines }) do
    for _, item in ipairs(list) do
      if not prompt.system:find(item, 1, true) then
        table.insert(lines, item)
      end
    end
  end
  for _, tool in ipairs((differences(agent))) do
    if tool.text then
      table.insert(lines, tool.text)
    end
  end
  return lines[1] and ("Tools that came later. %s\n%s"):format(HOW, table.concat(lines, "\n"))
end

return deferred
