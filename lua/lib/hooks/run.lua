-- Running the hooks of one event, and reading their answers.

local child = require("child")
local config = require("hooks.config")
local mode = require("mode")
local names = require("secrets.names")
local trust = require("hooks.trust")

local DEFAULT_TIMEOUT = 60
local MAX_TEXT_BYTES = 10000
local EXIT_REFUSES = 2
local CLAUDE_MODES =
  { ["accept-edits"] = "acceptEdits", ["dont-ask"] = "dontAsk", yolo = "bypassPermissions" }
---No question can be put while one is open, or while moonlet exits.
local CANNOT_ASK = { Notification = true, SessionEnd = true }
local TAKES_PLAIN_CONTEXT = { SessionStart = true, UserPromptSubmit = true }

local TEXT = { type = { "string", "null" } }
local OUTPUT = {
  properties = {
    continue = { type = "boolean" },
    decision = { enum = { "block", "approve", "deny", "allow", moonlet.json.null } },
    reason = TEXT,
    stopReason = TEXT,
    systemMessage = TEXT,
    hookSpecificOutput = {
      type = "object",
      properties = {
        permissionDecision = { enum = { "allow", "deny", "ask", "defer" } },
        permissionDecisionReason = TEXT,
        additionalContext = TEXT,
        updatedInput = { type = "object" },
      },
    },
  },
}

---What the hooks of one event said, together. Each text is a message that names its hook.
---@class hooks.Answer
---@field refusal? string
---@field failure? string
---@field halt? string the run is to end
---@field ask? string
---@field allow? string
---@field context? string for the model
---@field input? table new arguments for the call
---@field output? string a new result for the call

---@return table<string, string|false>
local function environment()
  ---@type table<string, string|false>
  local env = { CLAUDE_PROJECT_DIR = moonlet.paths.project, MOONLET_PROJECT_DIR = moonlet.paths.project }
  for name, value in pairs(moonlet.env()) do
    if names.is_secret(name) or moonlet.text.masked(value) ~= value then
      env[name] = false
    end
  end
  return env
end

---@param ... any
---@return string? text the first that says something
local function first_text(...)
  for index = 1, select("#", ...) do
    local text = select(index, ...)
    if type(text) == "string" and text:find("%S") then
      return moonlet.text.clip(moonlet.text.masked(text):match("^%s*(.*%S)"), MAX_TEXT_BYTES)
    end
  end
end

---@param hook hooks.Hook
---@param verb string
---@param detail? string
---@return string
local function saying(hook, verb, detail)
  return ("the %s hook `%s` %s%s"):format(
    hook.event,
    config.line(hook),
    verb,
    detail and ": " .. detail or ""
  )
end

---@param hook hooks.Hook
---@param text string
---@return hooks.Answer
local function read_output(hook, text)
  text = text:gsub("^\xEF\xBB\xBF", "")
  if not text:find("^%s*{") then
    -- A decision behind a stray line must not pass for silence.
    if not TAKES_PLAIN_CONTEXT[hook.event] and text:find('[dD]ecision"%s*:') then
      return { failure = saying(hook, "broke", "its output has other text before the JSON") }
    end
    return { context = TAKES_PLAIN_CONTEXT[hook.event] and first_text(text) or nil }
  end
  local output, why = moonlet.json.decode(text)
  why = why or select(2, moonlet.json.check(OUTPUT, output))
  if why or output.permissionDecision then
    why = why or "permissionDecision belongs inside hookSpecificOutput"
    return { failure = saying(hook, "broke", "its output is not a valid JSON answer: " .. why) }
  end
  if first_text(output.systemMessage) then
    warn(first_text(output.systemMessage))
  end
  local specific = output.hookSpecificOutput or {}
  local decided = { [specific.permissionDecision or ""] = true, [output.decision or ""] = true }
  local reason = first_text(specific.permissionDecisionReason, output.reason)
  return {
    refusal = (decided.deny or decided.block) and saying(hook, "refused", reason) or nil,
    ask = decided.ask and saying(hook, "asks", reason) or nil,
    allow = (decided.allow or decided.approve) and saying(hook, "allows it", reason) or nil,
    halt = output.continue == false and saying(hook, "stopped the run", first_text(output.stopReason)) or nil,
    context = first_text(specific.additionalContext),
    input = specific.updatedInput,
    output = type(specific.updatedToolOutput) == "string" and specific.updatedToolOutput or nil,
  }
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
  })
  if not ran then
    return { failure = saying(hook, "broke", why) }
  elseif not ran.code then
    return { failure = saying(hook, "broke", ("it timed out after %g s"):format(timeout)) }
  elseif ran.code == EXIT_REFUSES then
    return { refusal = saying(hook, "refused", first_text(ran.errors, ran.output)) }
  elseif ran.code ~= 0 then
    return { failure = saying(hook, ("broke (exit %d)"):format(ran.code), first_text(ran.errors, ran.output)) }
  elseif ran.truncated then
    return { failure = saying(hook, "broke", "its output is over the limit of 1 MiB") }
  end
  return read_output(hook, ran.output)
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
        return is_trusted and run_one(hook, moonlet.json.encode(fields) .. "\n", agent)
          or { failure = saying(hook, "was not run", why) }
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
