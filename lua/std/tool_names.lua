-- Claude Code's names for the tools, which people's rules, hooks and agent files use.

local NATIVE = {
  Agent = "task",
  AskUserQuestion = "ask_user",
  Bash = "bash",
  BashOutput = "job_output",
  Edit = "edit_file",
  Glob = "list_dir",
  Grep = "grep",
  Read = "read_file",
  Skill = "skill",
  TodoWrite = "todo_write",
  WebFetch = "web_fetch",
  WebSearch = "web_search",
  Write = "write_file",
}
---Names that Claude Code once had, or has for something that one of ours also does.
local ALSO = { KillShell = "job_output", LS = "list_dir", MultiEdit = "edit_file", Task = "task" }

local tool_names = {}

---Claude Code calls a plugin's server mcp__plugin_PLUGIN_SERVER, which leaves no room for a tool's name here.
---@param name string
---@param from "ours"|"theirs"
---@param to "ours"|"theirs"
---@return string
local function with_other_prefix(name, from, to)
  for _, prefixes in ipairs(moonlet.store.plugin_servers or {}) do
    if (name .. "__"):sub(1, #prefixes[from] + 2) == prefixes[from] .. "__" then
      return prefixes[to] .. name:sub(#prefixes[from] + 1)
    end
  end
  return name
end

---@param name string
---@return string name ours, or the same name if it is not one of Claude Code's
function tool_names.native(name)
  return NATIVE[name] or ALSO[name] or with_other_prefix(name, "theirs", "ours")
end

---@param name string
---@return string name Claude Code's, or the same name if it has none
function tool_names.claude(name)
  for theirs, ours in pairs(NATIVE) do
    if ours == name then
      return theirs
    end
  end
  return with_other_prefix(name, "ours", "theirs")
end

return tool_names
