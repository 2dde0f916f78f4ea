-- What a hook meant by its exit code and its output.

local config = require("hooks.config")

local MAX_TEXT_BYTES = 10000
local EXIT_REFUSES = 2
local TAKES_PLAIN_CONTEXT = { SessionStart = true, UserPromptSubmit = true }

local TEXT = { type = { "string", "null" } }
local OUTPUT = {
  properties = {
    continue = { type = "boolean" },
    decision = { enum = { "block", "approve", "deny", "allow" } },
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
        decision = {
          type = "object",
          properties = { behavior = { enum = { "allow", "deny" } }, message = TEXT },
        },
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

local answers = {}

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
  return ("the %s hook `%s`%s %s%s"):format(
    hook.event,
    config.line(hook),
    hook.source and " of " .. hook.source.name or "",
    verb,
    detail and ": " .. detail or ""
  )
end

---@param hook hooks.Hook
---@param verb string
---@param detail? string
---@return hooks.Answer
function answers.failure(hook, verb, detail)
  return { failure = saying(hook, verb, detail) }
end

---@param hook hooks.Hook a stand-in for one that can't run
---@return hooks.Answer
function answers.of_stand_in(hook)
  local reason = "a hook of %s may guard this call, and moonlet can't run it: %s"
  return { ask = reason:format(hook.source and hook.source.name or "config.json", hook.obstacle) }
end

---A script that has nothing to say under a key often writes null there.
---@param object table
local function drop_nulls(object)
  for key, value in pairs(object) do
    if value == moonlet.json.null then
      object[key] = nil
    end
  end
end

---@param hook hooks.Hook
---@param text string
---@return hooks.Answer
local function read_output(hook, text)
  text = text:gsub("^\xEF\xBB\xBF", "")
  if not text:find("^%s*{") then
    -- A decision behind a stray line must not pass for silence.
    if not TAKES_PLAIN_CONTEXT[hook.event] and text:find('[dD]ecision"%s*:') then
      return answers.failure(hook, "broke", "its output has other text before the JSON")
    end
    return { context = TAKES_PLAIN_CONTEXT[hook.event] and first_text(text) or nil }
  end
  local output, why = moonlet.json.decode(text)
  if not why then
    drop_nulls(output)
    drop_nulls(type(output.hookSpecificOutput) == "table" and output.hookSpecificOutput or {})
  end
  why = why or select(2, moonlet.json.check(OUTPUT, output))
  if why or output.permissionDecision then
    why = why or "permissionDecision belongs inside hookSpecificOutput"
    return answers.failure(hook, "broke", "its output is not a valid JSON answer: " .. why)
  end
  if first_text(output.systemMessage) then
    warn(first_text(output.systemMessage))
  end
  local specific = output.hookSpecificOutput or {}
  local decided = { [specific.permissionDecision or ""] = true, [output.decision or ""] = true }
  local request = specific.decision or {}
  -- Consent to other arguments is none to those that the user would be asked about.
  decided[request.behavior == "allow" and request.updatedInput and "" or request.behavior or ""] = true
  local reason = first_text(specific.permissionDecisionReason, request.message, output.reason)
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
---@param ran child.Finished
---@return hooks.Answer
function answers.read(hook, ran)
  if ran.code == EXIT_REFUSES then
    return { refusal = saying(hook, "refused", first_text(ran.errors, ran.output)) }
  elseif ran.code == 1 and hook.source and not ran.errors:find("%S") then
    -- Claude Code lets this pass, so hooks that are written for it end in `grep -q … && exit 2`.
    return {}
  elseif ran.code ~= 0 then
    return answers.failure(hook, ("broke (exit %d)"):format(ran.code), first_text(ran.errors, ran.output))
  elseif ran.truncated then
    return answers.failure(hook, "broke", "its output is over the limit of 1 MiB")
  end
  return read_output(hook, ran.output)
end

return answers
