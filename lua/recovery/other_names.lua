-- The names that models learned from other agents, for tools and their arguments.

---@param groups table<string, string>
---@return table<string, string[]> ours for each other name
local function invert(groups)
  local ours = {}
  for name, others in pairs(groups) do
    for other in others:gmatch("%S+") do
      ours[other] = ours[other] or {}
      table.insert(ours[other], name)
      table.sort(ours[other])
    end
  end
  return ours
end

-- The other names are in lower case, without punctuation.
local TOOLS = invert({
  bash = "shell sh terminal exec execute executebash executecommand runcommand runshellcommand runterminalcmd",
  read_file = "read view viewfile cat openfile",
  write_file = "write createfile writetofile savefile",
  edit_file = "edit strreplace replace searchreplace replaceinfile",
  grep = "rg ripgrep grepsearch searchfiles searchfilecontent",
  list_dir = "ls list glob listfiles listdirectory findfiles",
  apply_patch = "patch",
  web_fetch = "fetch",
  task = "agent",
})
local ARGUMENTS = invert({
  path = "filepath file filename targetfile absolutepath dir directory dirpath folder",
  command = "cmd script",
  content = "contents text filetext",
  old_string = "old oldstr oldtext search",
  new_string = "new newstr newtext replace replacement",
  pattern = "regex query search",
  glob = "include pattern filepattern",
  ignore_case = "i caseinsensitive",
  context = "c",
  offset = "startline",
  background = "runinbackground isbackground",
  agent_type = "subagenttype",
  input = "patch diff",
})

local MAX_NAMED, MAX_NAME_BYTES = 10, 60

local other_names = {}

---@param name string
---@return string
local function plain(name)
  return (name:lower():gsub("%W", ""))
end

---@param agent moonlet.Agent
---@param name string
---@return moonlet.Tool? tool the one of the agent's tools that is meant
function other_names.tool(agent, name)
  local written = plain((name:gsub("^functions%.", "")))
  local usual = TOOLS[written] and TOOLS[written][1]
  local meant
  for _, tool in ipairs(agent:tools()) do
    if plain(tool.name) == written then
      return tool
    elseif tool.name == usual then
      meant = tool
    end
  end
  return meant
end

---Renames each argument that the tool lacks to one that it has, unless that one was given too.
---@param properties table<string, table>
---@param args table
function other_names.rename_arguments(properties, args)
  local ours, strays = {}, {}
  for name in pairs(properties) do
    ours[plain(name)] = name
  end
  for name in pairs(args) do
    if not properties[name] then
      table.insert(strays, tostring(name))
    end
  end
  table.sort(strays)
  for _, stray in ipairs(strays) do
    local written = plain(stray)
    for _, name in ipairs({ ours[written] or "", table.unpack(ARGUMENTS[written] or {}) }) do
      if properties[name] and args[name] == nil then
        args[name], args[stray] = args[stray], nil
      end
    end
  end
end

---@param tool moonlet.Tool
---@param args table
---@return string? note on the arguments that the tool does not have, unless its schema makes room for any
function other_names.describe_unknown(tool, args)
  local schema = tool.schema --[[@as table]]
  for _, key in ipairs({ "additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref" }) do
    if schema[key] then
      return nil
    end
  end
  local unknown = {}
  for name, value in pairs(args) do
    if not schema.properties[name] and value ~= moonlet.json.null then
      table.insert(unknown, moonlet.json.encode(moonlet.text.clip(tostring(name), MAX_NAME_BYTES)))
    end
  end
  table.sort(unknown)
  local listed = table.concat(unknown, ", ", 1, math.min(#unknown, MAX_NAMED))
  local note = "[Unknown argument, ignored: %s has no %s. It takes %s.]"
  return unknown[1] and note:format(tool.name, listed, moonlet.json.shape(schema))
end

return other_names
