-- Where each hook event sits among the operations, and what its answer does.

local run = require("hooks.run")
local tool_names = require("tool_names")
local trust = require("hooks.trust")

local MAX_OVERRULED_STOPS = 8
local TAKES_FILE_PATH = { read_file = true, write_file = true, edit_file = true }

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

---@param agent moonlet.Agent
---@param reason string
local function halt(agent, reason)
  while agent.options.parent do
    agent = agent.options.parent --[[@as moonlet.Agent]]
  end
  moonlet
    .spawn(function()
      agent:cancel({ status = "failed", reason = reason })
    end, { detached = true })
    :wait()
end

---@param event string
---@param call moonlet.Call
---@param response? table
---@return hooks.Answer
---@return table input the arguments, as the hook saw them
local function run_for_call(event, call, response)
  local input = moonlet.json.decode(moonlet.json.encode(call.args))
  if TAKES_FILE_PATH[call.name] and type(input.path) == "string" then
    input.file_path = moonlet.fs.resolve(input.path)
  end
  local fields = { tool_name = tool_names.claude(call.name), tool_input = input, tool_use_id = call.id }
  fields.tool_response = response
  local answer = run(hooks, { event = event, agent = call.agent, subject = call.name, fields = fields })
  if answer.halt then
    halt(call.agent, answer.halt)
  end
  return answer, input
end

---@param result moonlet.Result
---@param ... string|false
local function add_notes(result, ...)
  for _, note in ipairs({ ... }) do
    result.text = note and ("%s\n\n%s"):format(result.text, note) or result.text
  end
end

local install = {}

---The hook runs innermost, so that it sees the final arguments. Its decision is then part of the verdict:
---an objection outranks other scripts, consent does not, and the deny and ask rules have the last word.
function install.PreToolUse()
  moonlet.on("tool", function(call, proceed)
    local answer, seen = run_for_call("PreToolUse", call)
    for key, value in pairs(answer.input or {}) do
      if value ~= seen[key] then
        call.args[TAKES_FILE_PATH[call.name] and key == "file_path" and "path" or key] = value
      end
    end
    call.hook_answer = answer
    local result = proceed(call)
    add_notes(result, answer.context or false)
    return result
  end, { order = -math.huge })

  moonlet.on("permit", function(call, proceed)
    local answer = call.hook_answer or {}
    local blocked = answer.refusal or answer.failure or answer.halt
    if blocked then
      return { decision = "deny", reason = blocked, by = "hook" }
    end
    local verdict = proceed(call)
    if answer.ask and verdict.decision ~= "deny" then
      local hint = "Run moonlet in a terminal, or change the hook."
      return { decision = "ask", reason = answer.ask, by = "hook", hint = hint, hidden = verdict.hidden }
    end
    return verdict
  end, { order = 800 })

  moonlet.on("permit", function(call, proceed)
    local answer, verdict = call.hook_answer or {}, proceed(call)
    if answer.allow and verdict.decision == "ask" then
      return { decision = "allow", reason = answer.allow, by = "hook", hidden = verdict.hidden }
    end
    return verdict
  end, { order = -50 })
end

function install.PostToolUse()
  moonlet.on("execute", function(call, proceed)
    local result = proceed(call)
    local text = moonlet.text.masked(result.text)
    local response =
      { text = text, success = not result.is_error, stdout = call.name == "bash" and text or nil }
    local answer = run_for_call("PostToolUse", call, response)
    result.text = answer.output or result.text
    add_notes(
      result,
      answer.refusal and "The call ran, and then " .. answer.refusal or false,
      answer.context or false
    )
    return result
  end, { order = 70 })
end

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
      if event.agent.options.parent or outcome.status ~= "done" then
        break
      end
      local fields =
        { stop_hook_active = overruled > 0, last_assistant_message = moonlet.text.masked(outcome.text) }
      local answer = run(hooks, { event = "Stop", agent = event.agent, fields = fields })
      if answer.halt or not answer.refusal then
        break
      elseif overruled == MAX_OVERRULED_STOPS then
        local why = ("stopped at the limit of %d overruled stops; %s"):format(overruled, answer.refusal)
        return { text = outcome.text, status = "limit", error = why }
      end
      outcome = proceed({ text = "You can't stop yet: " .. answer.refusal, source = "hook" })
    end
    return outcome
  end, { order = -40 })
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
  end, { order = 100 })
end

function install.SessionEnd()
  moonlet.on("exit", function(event, proceed)
    local reason = moonlet.term.interactive and "prompt_input_exit" or "other"
    for _, session in pairs(event.reason ~= "reload" and sessions or {}) do
      run(hooks, { event = "SessionEnd", agent = session, subject = reason, fields = { reason = reason } })
    end
    return proceed(event)
  end, { order = 100 })
end

---@param list hooks.Hook[]
function events.install(list)
  hooks = list
  for _, hook in ipairs(hooks) do
    -- Before anything has run: --trust covers the scripts as they are now.
    trust.check(hook, false)
    if install[hook.event] then
      install[hook.event]()
      install[hook.event] = nil
    end
  end
  moonlet.on("context.compact", around_compaction)
  moonlet.on("run", function(event, proceed)
    local why = not event.agent.options.parent and before_run(event)
    return why and failure(why) or proceed(event)
  end, { order = 70 })
end

return events
