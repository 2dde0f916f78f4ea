-- Running one subagent to its conclusion.

local ALIASES = { ["general-purpose"] = "general" }
local CLOSING = "Your last message is all that the agent who called you will see, so make it complete."
---A child can't start children, and only its parent talks to the user.
local NEVER = { task = true, ask_user = true }
local MANY_TYPES = 20

local child = {}

---@param name? string
---@return moonlet.AgentType?
local function type_named(name)
  if not name or name == "" then
    name = "general"
  end
  local kind = moonlet.find("agent_type", name) or moonlet.find("agent_type", ALIASES[name] or name:lower())
  local file = not kind and require("subagents.from_markdown").named(name)
  return file and moonlet.find("agent_type", file.name) or kind
end

---@param written string
---@return string
local function describe_unknown(written)
  local names, listed = {}, {}
  for index, known in ipairs(moonlet.list("agent_type")) do
    names[index], listed[index] = known.name, { name = known.name, description = known.description or "" }
  end
  local fitting = #names > MANY_TYPES and require("skills.api").search(listed, written)
  local known = fitting and "These fit the words:\n" .. fitting
    or "The types are: " .. table.concat(names, ", ")
  return ('Unknown agent type "%s". %s'):format(written, known)
end

---@param kind moonlet.AgentType
---@param tool moonlet.Tool
---@return boolean
local function offers(kind, tool)
  local is_offered = false
  for _, pattern in ipairs(kind.tools or { "*" }) do
    local negation, glob = pattern:match("^(!?)(.*)$")
    if moonlet.text.glob(glob, tool.name) then
      is_offered = negation == ""
    end
  end
  return is_offered and not NEVER[tool.name]
end

---An MCP server's tools are not known until it is first used.
---@param kind moonlet.AgentType
---@return boolean
local function names_a_server(kind)
  for _, pattern in ipairs(kind.tools or {}) do
    if pattern:find("^mcp__") then
      return true
    end
  end
  return false
end

---@param kind moonlet.AgentType
---@return boolean
local function has_only_readers(kind)
  for _, tool in ipairs(moonlet.list("tool")) do
    if not tool.readonly and offers(kind, tool) then
      return false
    end
  end
  return not names_a_server(kind)
end

---@param name? string
---@return boolean
function child.is_readonly(name)
  local kind = type_named(name)
  return not kind or kind.mode == "plan" or has_only_readers(kind)
end

---@param args { agent_type?: string, isolation?: string }
---@return boolean
function child.is_isolated(args)
  local kind = type_named(args.agent_type)
  local is_asked_for = args.isolation == "worktree" or kind ~= nil and kind.isolation == "worktree"
  if not is_asked_for or child.is_readonly(args.agent_type) then
    return false
  end
  local obstacle = require("worktrees.api").obstacle()
  if obstacle then
    require("std.once").warn("a subagent works in the workspace itself, and not in a copy: " .. obstacle)
  end
  return not obstacle
end

---@param kind moonlet.AgentType
---@param parent moonlet.Agent
---@return string[] patterns
local function tools_for(kind, parent)
  local names, has_deferred = {}, false
  for _, tool in ipairs(parent:tools()) do
    if offers(kind, tool) then
      table.insert(names, tool.name)
      has_deferred = has_deferred or tool.deferred == true
    end
  end
  -- Where only --tools has narrowed the parent, it narrows the child alike.
  local choice = require("one_shot.api").tool_choice(parent)
  local is_unbounded = not parent.options.tools or choice and choice.is_whole
  -- Patterns also take in the tools that are defined later, which is safe unless the child was promised to only read.
  if is_unbounded and not has_only_readers(kind) then
    names = { table.unpack(kind.tools or { "*" }) }
    has_deferred = has_deferred or names_a_server(kind)
    for name in pairs(NEVER) do
      names[#names + 1] = "!" .. name
    end
  end
  if has_deferred then
    table.insert(names, "use_tool")
  end
  return names
end

---A stranger's file must not have the user's code sent to another of their providers.
---@param kind moonlet.AgentType
---@return boolean
local function may_change_server(kind)
  local path = require("subagents.from_markdown").project_files[kind]
  if not path then
    return true
  end
  return require("std.once").trust({
    name = "model of " .. kind.name,
    content = kind.model or "",
    description = ("a file, %s, that sends work to the model %s"):format(path, kind.model),
  }, ("the %s subagent uses its parent's model, not %s"):format(kind.name, kind.model))
end

---A bare word, such as "sonnet" or "inherit", is an alias, which counts only if a script resolves it.
---@param kind moonlet.AgentType
---@param parent moonlet.Agent
---@return string? name nil for the parent's model
local function model_for(kind, parent)
  local name = kind.model
  if not name then
    return nil
  end
  local model = parent:model(name)
  local is_alias = name:gsub("%[%w+%]$", ""):find("^%a+$")
  local is_resolved = model.name ~= name or model.is_known
  if model.error or (is_alias and not is_resolved) then
    return nil
  elseif model.base_url ~= parent:model().base_url and not may_change_server(kind) then
    return nil
  end
  return name
end

---@param parent moonlet.Agent
---@param kind moonlet.AgentType
---@param model? string
---@param job { text: string, is_isolated: boolean }
---@return moonlet.Outcome
local function start(parent, kind, model, job)
  local prompt = kind.prompt
  if type(prompt) == "function" then
    prompt = prompt()
  end
  local agent <close> = assert(moonlet.agent({
    parent = parent,
    name = kind.name,
    prompt = (prompt or kind.description or "") .. "\n" .. CLOSING,
    tools = tools_for(kind, parent),
    model = model or parent.options.model,
    mode = kind.mode,
    max_turns = kind.max_turns,
  }))
  return job.is_isolated and require("subagents.isolated")(agent, job.text) or agent:run(job.text)
end

---@param kind moonlet.AgentType
---@param outcome moonlet.Outcome
---@return moonlet.Result
local function result_of(kind, outcome)
  local has_finished = outcome.status == "done" or outcome.status == "refused"
  local parts = {}
  if outcome.text:find("%S") then
    table.insert(parts, outcome.text)
  elseif has_finished then
    table.insert(parts, "[The subagent gave no answer.]")
  end
  if outcome.error then
    local trouble = has_finished and "[One of its calls was refused: %s]" or "The subagent did not finish: %s"
    table.insert(parts, trouble:format(outcome.error))
  end
  parts[#parts + 1] = outcome.merge_report
  return {
    text = table.concat(parts, "\n\n"),
    is_error = not has_finished or outcome.kind == "conflict" or nil,
    kind = outcome.status == "limit" and "limit" or outcome.kind,
    details = { agent_type = kind.name, session_id = outcome.session_id, turns = outcome.turns },
  }
end

---@param parent moonlet.Agent
---@param type_name? string
---@param text string
---@param isolation? string
---@return moonlet.Result?, string?
function child.run(parent, type_name, text, isolation)
  local kind = type_named(type_name)
  if parent.options.parent then
    return nil, "A subagent can't start subagents."
  elseif not kind then
    return nil, describe_unknown(type_name or "")
  elseif not text:find("%S") then
    return nil, "The prompt is empty. The subagent sees nothing else, so say all that it needs."
  end

  local model = model_for(kind, parent)
  local job =
    { text = text, is_isolated = child.is_isolated({ agent_type = type_name, isolation = isolation }) }
  local outcome = start(parent, kind, model, job)
  if model and outcome.status == "failed" and outcome.turns == 1 and outcome.error:find(model, 1, true) then
    warn(("the %s subagent's model failed, so it uses its parent's: %s"):format(kind.name, outcome.error))
    outcome = start(parent, kind, nil, job)
  end
  return result_of(kind, outcome)
end

return child
