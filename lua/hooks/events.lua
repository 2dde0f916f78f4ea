-- Where each hook event sits among the operations, and what its answer does.

local calls = require("hooks.calls")
local run = require("hooks.run")
local tool_names = require("std.tool_names")
local trust = require("hooks.trust")

local MAX_OVERRULED_STOPS = 8
---At exit, the hooks that nobody waits for get this long together, or those of the last event would never run.
local LAST_SECONDS = 1

local events = {}

---@type hooks.Hook[]
local hooks = {}

---What is kept of an agent for SessionEnd.
---@class hooks.Session
---@field id string
---@field path? string
---@field options moonlet.AgentOptions

---The sessions whose SessionStart has run, by id.
---@type table<string, hooks.Session>
local sessions = moonlet.store.hook_sessions or {}
moonlet.store.hook_sessions = sessions

---@param reason string
---@return moonlet.Result
local function failure(reason)
  return { text = reason, is_error = true }
end

---The layers that only one event needs.
---@type table<string, fun(hooks: hooks.Hook[])?>
local install = {
  PreToolUse = calls.PreToolUse,
  PostToolUse = calls.PostToolUse,
  PermissionRequest = calls.PermissionRequest,
}
local SHARES_LAYER = { PostToolUseFailure = "PostToolUse", SubagentStop = "Stop" }

---@param agent moonlet.Agent
---@param source "startup"|"resume"|"compact"
---@return hooks.Answer
local function start_session(agent, source)
  local answer =
    run(hooks, { event = "SessionStart", agent = agent, subject = source, fields = { source = source } })
  if answer.refusal then
    warn(answer.refusal)
  end
  if answer.context then
    agent:append({ type = "user", source = "hook", text = answer.context })
  end
  return answer
end

---SessionStart and UserPromptSubmit.
---@param event table
---@return string? why the run may not start
local function before_run(event)
  local agent = event.agent
  if not sessions[agent.id] then
    sessions[agent.id] = { id = agent.id, path = agent.path, options = agent.options }
    for _, hook in ipairs(hooks) do
      trust.check(hook, true)
    end
    local halted = start_session(agent, agent.options.resume and "resume" or "startup").halt
    if halted then
      return halted
    end
  end
  if event.text and not event.source then
    local answer = run(hooks, { event = "UserPromptSubmit", agent = agent, fields = { prompt = event.text } })
    if answer.context and not (answer.refusal or answer.halt) then
      agent:append({ type = "user", source = "hook", text = answer.context })
    end
    return answer.refusal or answer.halt
  end
end

function install.Stop()
  moonlet.on("run", function(event, proceed)
    local outcome = proceed(event)
    for overruled = 0, MAX_OVERRULED_STOPS do
      if outcome.status ~= "done" then
        break
      end
      local fields =
        { stop_hook_active = overruled > 0, last_assistant_message = moonlet.text.masked(outcome.text) }
      local kind = event.agent.options.parent and (event.agent.options.name or "general")
      fields.agent_type, fields.agent_id = kind, kind and event.agent.id
      local name = kind and "SubagentStop" or "Stop"
      local answer = run(hooks, { event = name, agent = event.agent, subject = kind, fields = fields })
      if answer.halt or not answer.refusal then
        break
      elseif overruled == MAX_OVERRULED_STOPS then
        local why = ("stopped at the limit of %d overruled stops; %s"):format(overruled, answer.refusal)
        return { text = outcome.text, status = "limit", error = why }
      end
      outcome = proceed({ text = "You can't stop yet: " .. answer.refusal, source = "hook" })
    end
    return outcome
  end, { order = "stop_hooks" })
end

---@param event table
---@param proceed function
local function around_compaction(event, proceed)
  local trigger = (event.reason == "manual" or event.reason == "handoff") and "manual" or "auto"
  local fields = { trigger = trigger, custom_instructions = event.focus or "" }
  local answer = run(hooks, { event = "PreCompact", agent = event.agent, subject = trigger, fields = fields })
  if answer.refusal or answer.halt then
    return failure(answer.refusal or answer.halt --[[@as string]])
  end
  local result, why = proceed(event)
  if result and not result.is_error and not event.agent.options.parent and event.reason ~= "handoff" then
    start_session(event.agent, "compact")
  end
  return result, why
end

function install.Notification()
  moonlet.on("ask", function(event, proceed)
    if not (event.agent and event.agent:is_running()) then
      return proceed(event)
    end
    local kind = event.call and "permission_prompt" or "elicitation_dialog"
    local message = event.call
      and "moonlet needs your permission to use " .. tool_names.claude(event.call.name)
    local fields = { message = message or event.question, title = "moonlet", notification_type = kind }
    local task = moonlet.spawn(function()
      run(hooks, { event = "Notification", agent = event.agent, subject = kind, fields = fields })
    end)
    local answer = proceed(event)
    task:wait()
    return answer
  end, { order = "outer" })
end

function install.SessionEnd()
  moonlet.on("exit", function(event, proceed)
    local reason = moonlet.term.interactive and "prompt_input_exit" or "other"
    for _, session in pairs(event.reason ~= "reload" and sessions or {}) do
      run(hooks, { event = "SessionEnd", agent = session, subject = reason, fields = { reason = reason } })
    end
    return proceed(event)
  end, { order = "outer" })
end

local function install_for_all()
  moonlet.on("context.compact", around_compaction)
  moonlet.on("run", function(event, proceed)
    -- For an attempt, the moonlet that the user talks to has run these.
    local why = not (event.agent.options.parent or moonlet.store.works_in_copy_for_parent)
      and before_run(event)
    return why and failure(why) or proceed(event)
  end, { order = "prompt_hooks" })
end

function install.async()
  moonlet.on("exit", function(event, proceed)
    local deadline = moonlet.now() + LAST_SECONDS
    for task in pairs(event.reason ~= "reload" and moonlet.store.unawaited_hooks or {}) do
      task:wait(math.max(deadline - moonlet.now(), 0))
    end
    return proceed(event)
  end)
end

---@param list hooks.Hook[] all of this load's so far: each call has the same list, grown
function events.install(list)
  local is_first = hooks ~= list
  hooks = list
  for _, hook in ipairs(hooks) do
    -- Before anything has run: --trust covers the scripts as they are now.
    trust.check(hook, false)
    for _, name in ipairs({ SHARES_LAYER[hook.event] or hook.event, hook.is_async and "async" or nil }) do
      if install[name] then
        install[name](hooks)
        install[name] = nil
      end
    end
  end
  if is_first then
    install_for_all()
  end
end

return events
