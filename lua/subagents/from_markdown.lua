-- Makes a subagent type of a Markdown file.

local skills = require("skills.api")
local definitions = skills.reader()
local front_matter = require("std.front_matter")
local mode = require("std.mode")
local tool_names = require("std.tool_names")

local agent_type = {
  ---The path of each type that the project defines.
  ---@type table<moonlet.AgentType, string?>
  project_files = {},
}

---@type skills.Definition[]
local defined = {}

---@param written string perhaps with a pack's name before it
---@return skills.Definition?
function agent_type.named(written)
  return skills.among(defined, written)
end

---@param patterns string[]
---@param written string such as "Read", "Bash(git diff:*)" or "mcp__server"
---@param prefix ""|"!"
local function add(patterns, written, prefix)
  local name = tool_names.native(written:match("^[^(]*"))
  -- OpenCode writes Claude Code's names in lower case.
  local capitalised = name:gsub("^%l", string.upper)
  if tool_names.native(capitalised) ~= capitalised then
    name = tool_names.native(capitalised)
  end
  table.insert(patterns, prefix .. name)
  local server = name:match("^mcp__(.*)")
  if server and not server:find("__", 1, true) then
    table.insert(patterns, prefix .. name .. "__*")
  end
end

---@param fields table<string, string|table>
---@return string[]
local function tools_of(fields)
  local given = fields.tools or fields.allowed_tools
  local listed = front_matter.list(given)
  -- A map, such as `write: false`, switches single tools off.
  local is_map = next(listed) and not listed[1]
  local says_all = type(given) == "string" and given:lower():find("^all%f[%s\0]")
  local patterns = {}
  if not given or given == "" or is_map or says_all then
    patterns[1] = "*"
  end
  for _, name in ipairs(listed) do
    add(patterns, name, "")
  end
  if is_map then
    for name, value in pairs(listed) do
      if front_matter.flag(value) == false then
        add(patterns, tostring(name), "!")
      end
    end
  end
  for _, name in ipairs(front_matter.list(fields.disallowed_tools)) do
    add(patterns, name, "!")
  end
  return patterns
end

---@param definition skills.Definition
function agent_type.define(definition)
  local fields = definition.fields or {}
  local written_mode = front_matter.text(fields.permission_mode) or front_matter.text(fields.mode)
  -- In OpenCode's files, `mode` says whether the agent is a subagent.
  if written_mode == "subagent" or written_mode == "primary" or written_mode == "all" then
    written_mode = nil
  elseif written_mode and not mode.named(written_mode) and definition.pack then
    -- The user can't mend a pack's file, and Claude Code has more modes.
    written_mode = "default"
  elseif written_mode and not mode.named(written_mode) then
    local problem = '%s: unknown mode "%s" (the modes are %s)'
    return definitions.skip(problem:format(definition.path, written_mode, table.concat(mode.NAMES, ", ")))
  end
  local turns = front_matter.text(fields.max_turns)
  local max_turns = turns and math.tointeger(tonumber(turns))
  if turns and (max_turns or 0) < 1 and definition.pack then
    max_turns = nil
  elseif turns and (max_turns or 0) < 1 then
    return definitions.skip(
      ("%s: maxTurns must be a whole number above 0, not %s"):format(definition.path, turns)
    )
  end
  local kind = {
    name = definition.name,
    description = definition.description,
    tools = tools_of(fields),
    model = front_matter.text(fields.model),
    mode = mode.named(written_mode),
    max_turns = max_turns,
    isolation = front_matter.text(fields.isolation) == "worktree" and "worktree" or nil,
    -- People keep hundreds of these, so the bodies stay on disk.
    prompt = function()
      local is_read, body = definitions.read(definition)
      if not is_read then
        error(body, 0)
      end
      local parts = { skills.with_folders(definition, body ~= "" and body or definition.description) }
      for _, name in ipairs(front_matter.list(fields.skills)) do
        parts[#parts + 1] = definition.pack and skills.text_of(definition.pack.name .. ":" .. name)
          or skills.text_of(name)
      end
      return table.concat(parts, "\n\n")
    end,
  }
  moonlet.agent_type(kind)
  table.insert(defined, definition)
  if definition.origin == "project" then
    agent_type.project_files[kind] = definition.path
  end
end

return agent_type
