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
---What these change in the files, /undo takes back with the run.
local MAY_FORMAT = { PostToolUse = true, Stop = true }

---@return table<string, string|false>
local function environment()
  ---@type table<string, string|false>
  local env = { CLAUDE_PROJECT_DIR = moonlet.paths.project, MOONLET_PROJECT_DIR = moonlet.paths.project }
  for name, value in pairs(moonlet.env()) do
    if secrets.is_secret(name) or moonlet.text.masked(value) ~= value then
      env[name] = false
    end
  end
  return env
end

---@param hook hooks.Hook
---@param input string
---@param agent table
---@return hooks.Answer
local function run_one(hook, input, agent)
  -- A project's command is held to the agent's sandbox, whatever the call at hand may do.
  local call = hook.is_projects and { name = "hook", agent = agent } or nil
  local timeout = hook.timeout or DEFAULT_TIMEOUT
  local ran, why = child.run({
    argv = hook.args and { hook.command, table.unpack(hook.args) } or nil,
    command = not hook.args and hook.command or nil,
    env = environment(),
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

---@class hooks.Occasion
---@field event string
---@field agent moonlet.Agent|hooks.Session
---@field subject? string what a matcher is held against
---@field fields table for the hook's input

---Runs the matching hooks side by side.
---@param hooks hooks.Hook[]
---@param occasion hooks.Occasion
---@return hooks.Answer
return function(hooks, occasion)
  local fields, agent, tasks, started = occasion.fields, occasion.agent, {}, {}
  local current_mode = mode.of(agent --[[@as moonlet.Agent]])
  fields.session_id, fields.transcript_path, fields.cwd = agent.id, agent.path or "", moonlet.paths.workspace
  fields.hook_event_name, fields.permission_mode = occasion.event, CLAUDE_MODES[current_mode] or current_mode
  for _, hook in ipairs(hooks) do
    local is_due = hook.event == occasion.event and (not occasion.subject or hook.matches(occasion.subject))
    if is_due and not started[config.line(hook)] then
      started[config.line(hook)] = true
      local is_trusted, why = trust.check(hook, not CANNOT_ASK[hook.event])
      tasks[#tasks + 1] = moonlet.spawn(function()
        if not is_trusted then
          return answers.failure(hook, "was not run", why)
        end
        local function run()
          return run_one(hook, moonlet.json.encode(fields) .. "\n", agent)
        end
        return MAY_FORMAT[hook.event]
            and require("undo.api").as_part_of_run(agent --[[@as moonlet.Agent]], nil, run)
          or run()
      end)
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
