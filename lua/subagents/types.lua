-- The kinds of subagent: those that are bundled, and those in Markdown files.

local READERS = { "read_file", "grep", "list_dir", "repo_map", "outline", "semantic_search" }

---@type table<moonlet.AgentType, true?>
local is_bundled = {}

---@param definition moonlet.AgentType
local function bundle(definition)
  is_bundled[definition] = true
  moonlet.agent_type(definition)
end

bundle({
  name = "general",
  description = "Does any task, with all the tools.",
  prompt = [[
You are a coding agent, given one task by another agent.
Read the code before you edit it, follow its conventions, and make the smallest change that is right.
Run the project's checks. Don't commit or push unless told to. Say what changed, what you ran, and what failed.]],
})

bundle({
  name = "explore",
  description = "Finds things in the code. Read-only.",
  tools = READERS,
  prompt = [[
You answer a question about this code for another agent.
Search widely, then read only what matters. Give the answer first, then the paths and lines that show it.
Say where you looked and found nothing.]],
})

bundle({
  name = "plan",
  description = "Works out the steps of a change. Read-only.",
  tools = READERS,
  prompt = [[
You plan a change to this code, which others will make.
Read the code that it touches. Answer with a numbered list of as few steps as will do, in order.
Each step names its files, what changes, and how to check it.]],
})

bundle({
  name = "review",
  description = "Looks for faults in a change. Read-only.",
  tools = { "bash", table.unpack(READERS) },
  mode = "plan",
  prompt = [[
You review a change to this code. `git status` and `git diff HEAD` show it, if this is a repository.
Trust the code, not the reports of it. Look for wrong behaviour, missed requirements, lost data and missing tests.
List each fault with its path and line, worst first. Leave out matters of taste.]],
})

moonlet.on("start", function(event, proceed)
  local found = require("skills.api").find("agents", function(name)
    return name == "general-purpose" or moonlet.find("agent_type", name:lower())
  end)
  for _, definition in ipairs(found) do
    require("subagents.from_markdown").define(definition)
  end
  if found[1] and found[#found].pack then
    require("skills.api").settle_names("task", "agent_type", require("subagents.from_markdown").named)
  end
  return proceed(event)
end)

---The task tool's own description names the bundled types, and neither a subagent nor a small model is told of it.
---@param agent moonlet.Agent
---@return skills.Listed[]
local function further_types(agent)
  local listed = {}
  local has_task = require("std.lists").find(agent:tools(), function(tool)
    return tool.name == "task"
  end)
  if not has_task or agent.options.parent or require("std.profile").is_small(agent) then
    return listed
  end
  for _, kind in ipairs(moonlet.list("agent_type")) do
    if not is_bundled[kind] then
      table.insert(listed, { name = kind.name, description = kind.description or "" })
    end
  end
  return listed
end

require("prompt.api").follow({
  name = "agent_types",
  heading = "Further agent types for task:",
  separator = "\n",
  gather = function(agent)
    local overflow = "%d more:"
    local by_name = "Words in place of a type search their descriptions."
    return require("skills.api").listing(further_types(agent), overflow, agent, by_name)
  end,
})
