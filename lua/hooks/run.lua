-- Running the hooks of one event.

local answers = require("hooks.answers")
local child = require("std.child")
local config = require("hooks.config")
local mode = require("std.mode")
local secrets = require("secrets.api")
local trust = require("hooks.trust")

local DEFAULT_TIMEOUT = 60
local CLAUDE_MODES =
  { ["accept-edits"] = "acceptEdits", ["dont-ask"] = "dontAsk", yolo = "bypassPermissions" }
---No question can be put while one is open, or while moonlet exits.
local CANNOT_ASK = { Notification = true, SessionEnd = true }
---At these, hooks that were written for Claude Code look up what was said.
local READS_TRANSCRIPT = { Stop = true, SubagentStop = true, PreCompact = true }
---What these change in the files, /undo takes back with the run.
local MAY_FORMAT = { PostToolUse = true, Stop = true, SubagentStop = true }

---The hooks that nobody waits for.
---@type table<moonlet.Task, true?>
local unawaited = moonlet.store.unawaited_hooks or {}
moonlet.store.unawaited_hooks = unawaited

---@param hook hooks.Hook
---@return table<string, string>
local function variables_of(hook)
  local source = hook.source or {}
  local project = require("project.api").in_copy(source.folder or moonlet.paths.project)
  local variables = { CLAUDE_PROJECT_DIR = project, MOONLET_PROJECT_DIR = project }
  for name, value in pairs(source.variables or {}) do
    variables[name] = value
  end
  return variables
end

---@param variables table<string, string>
---@return table<string, string|false>
local function environment(variables)
  ---@type table<string, string|false>
  local env = {}
  for name, value in pairs(moonlet.env()) do
    if secrets.is_secret(name) or moonlet.text.masked(value) ~= value then
      env[name] = false
    end
  end
  for name, value in pairs(variables) do
    env[name] = value
  end
  return env
end

---Claude Code fills its variables in as text, also between single quotes. One that would mean more than text to the
---shell is left to it.
---@param hook hooks.Hook
---@param variables table<string, string>
---@return string[] words the line, or the program and its arguments
local function filled(hook, variables)
  local words = { hook.command, table.unpack(hook.args or {}) }
  for index, word in ipairs(hook.source and words or {}) do
    words[index] = word:gsub("%${([%u_]+)}", function(name)
      local value = variables[name]
      return value and (hook.args or not value:find("[^%w\128-\255/_.@+ -]")) and value or nil
    end)
  end
  return words
end

---A worktree or a copy lacks the scripts that are ignored or not committed, so the original's run.
---@param hook hooks.Hook
---@param variables table<string, string>
---@param folder string in which it starts
---@return string[] words
local function filled_for_stand_in(hook, variables, folder)
  local stand_in = require("project.api").stand_in()
  variables._MOONLET_ORIGINAL = moonlet.paths._stand_in.original_root
  if not hook.args then
    local line = stand_in.line_with_original_scripts(hook.command, folder, variables.MOONLET_PROJECT_DIR)
    return filled(setmetatable({ command = line }, { __index = hook }), variables)
  end
  local words = filled(hook, variables)
  for index, word in ipairs(words) do
    words[index] = stand_in.word_with_original_script(word, folder)
  end
  return words
end

---@param hook hooks.Hook
---@param input string
---@param agent table
---@return hooks.Answer
local function run_one(hook, input, agent)
  -- A project's command is held to the agent's sandbox, whatever the call at hand may do.
  local call = hook.is_projects and { name = "hook", agent = agent } or nil
  local timeout = hook.timeout or DEFAULT_TIMEOUT
  local variables = variables_of(hook)
  local folder = (hook.source or {}).folder and variables.MOONLET_PROJECT_DIR
  local words = moonlet.paths._stand_in
      and filled_for_stand_in(hook, variables, folder or moonlet.paths.workspace)
    or filled(hook, variables)
  local ran, why = child.run({
    argv = hook.args and words or nil,
    command = not hook.args and words[1] or nil,
    cwd = folder ~= moonlet.paths.workspace and folder or nil,
    env = environment(variables),
    input = input,
    stderr = "pipe",
    timeout = timeout,
    call = call,
    may_move = true,
  })
  if not ran then
    return answers.failure(hook, "broke", why)
  elseif not ran.code then
    return answers.failure(hook, "broke", ("it timed out after %g s"):format(timeout))
  end
  return answers.read(hook, ran)
end

---It can't decide anything, so what it has against the event is only shown.
---@param run fun(): hooks.Answer
local function start_unawaited(run)
  local task
  task = moonlet.spawn(function()
    local answer = run()
    unawaited[task] = nil
    if answer.failure or answer.refusal then
      warn(answer.failure or answer.refusal)
    end
  end, { detached = true })
  unawaited[task] = true
end

---@class hooks.Occasion
---@field event string
---@field agent moonlet.Agent|hooks.Session
---@field subject? string what a matcher is held against
---@field call? { name: string, args: table, access: moonlet.Access } what an `if` is held against
---@field fields table for the hook's input

---@param hook hooks.Hook
---@param occasion hooks.Occasion
---@return any
local function is_due(hook, occasion)
  return hook.event == occasion.event
    and (not occasion.subject or hook.matches(occasion.subject))
    and (
      not hook.condition
      or occasion.call and require("permissions.api").may_cover(hook.condition, occasion.call)
    )
end

---Runs the matching hooks side by side.
---@param hooks hooks.Hook[]
---@param occasion hooks.Occasion
---@return hooks.Answer
return function(hooks, occasion)
  local fields, agent, tasks, started = occasion.fields, occasion.agent, {}, {}
  local current_mode = mode.of(agent --[[@as moonlet.Agent]])
  fields.session_id, fields.cwd = agent.id, moonlet.paths.workspace
  fields.hook_event_name, fields.permission_mode = occasion.event, CLAUDE_MODES[current_mode] or current_mode
  for _, hook in ipairs(hooks) do
    local key = (hook.obstacle or config.line(hook))
      .. (((hook.source or {}).variables or {}).CLAUDE_PLUGIN_ROOT or "")
    if not started[key] and is_due(hook, occasion) then
      started[key] = not hook.is_async
      local is_trusted, why = trust.check(hook, not CANNOT_ASK[hook.event])
      local function run()
        local transcript <close> = hook.source
          and READS_TRANSCRIPT[hook.event]
          and require("hooks.transcript")(agent --[[@as moonlet.Agent]])
        fields.transcript_path = transcript and transcript.path or agent.path or ""
        local input = moonlet.json.encode(fields) .. "\n"
        return hook.obstacle and answers.of_stand_in(hook)
          or not is_trusted and answers.failure(hook, "was not run", why)
          or run_one(hook, input, agent)
      end
      if hook.is_async then
        start_unawaited(run)
      else
        tasks[#tasks + 1] = moonlet.spawn(function()
          return MAY_FORMAT[hook.event]
              and require("undo.api").as_part_of_run(agent --[[@as moonlet.Agent]], nil, run)
            or run()
        end)
      end
    end
  end

  local together = {}
  for _, task in ipairs(tasks) do
    local answer, why = task:wait()
    for key, value in pairs(answer or { failure = ("a %s hook broke: %s"):format(occasion.event, why) }) do
      local is_joined = together[key] and key ~= "input" and key ~= "output"
      together[key] = is_joined and together[key] .. "\n" .. value or value
    end
  end
  if together.failure then
    warn(together.failure)
  end
  return together
end
