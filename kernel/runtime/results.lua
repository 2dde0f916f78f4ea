-- The short forms that scripts may return, made whole.

local errors = require("runtime.errors")
local native = require("native")

local DECISIONS = { allow = true, ask = true, deny = true }

local results = {}

---@param text string
---@param kind? string
---@return moonlet.Reply failure which fits wherever a result is due
function results.failure(text, kind)
  return { text = text, is_error = true, kind = kind }
end

---Checks what a tool or a command has returned, while it is still known whose mistake it would be.
---@param fn function
---@param value any
---@param why any
---@return any value
---@return any why
function results.of(fn, value, why)
  local problem
  for key, field in pairs(type(value) == "table" and value or {}) do
    if key == "text" and field and type(field) ~= "string" then
      problem = ("a result's text must be a string, not a %s"):format(type(field))
    elseif field == true and key ~= "is_error" and tostring(key):lower():find("^is[_-]?er+o?r?$") then
      problem = ('a result has no field "%s"; did you mean "is_error"?'):format(key)
    end
  end
  if problem or type(value) == "function" then
    errors.misuse("%s: %s", native.definition_of(fn), problem or "a result can't be a function")
  end
  return value, why
end

---@param value any
---@param why any
---@return moonlet.Result
function results.result(value, why)
  if type(value) == "table" then
    if type(value.text) ~= "string" then
      errors.expect(value.text, "string|nil", "a result's text")
      value.text = ""
    end
    if value.isError and not value.is_error then
      errors.misuse('a result has no field "isError"; did you mean "is_error"?')
    end
    return value
  elseif not value and why ~= nil then
    return results.failure(tostring(why))
  end
  errors.expect(value, "string|number|boolean", "a result")
  return { text = tostring(value) }
end

---A result with a `status`, whose `text` is the answer and whose `error` says why there is none.
---@param value any
---@param why any
---@return moonlet.Outcome
function results.outcome(value, why)
  local outcome = results.result(value, why) --[[@as moonlet.Outcome]]
  if outcome.is_error and not outcome.error then
    outcome.error = outcome.text
    outcome.text = ""
  end
  if outcome.is_error and (outcome.status or "done") == "done" then
    outcome.status = outcome.kind == "limit" and "limit" or "failed"
  end
  outcome.status = outcome.status or "done"
  outcome.is_error = outcome.status ~= "done"
  return outcome
end

---@param value any
---@param why any
---@return moonlet.Verdict
function results.verdict(value, why)
  local verdict = type(value) == "table" and value or { decision = value or "deny", reason = why }
  if verdict.is_error then
    return { decision = "deny", reason = verdict.text }
  elseif not DECISIONS[verdict.decision] then
    errors.misuse('a permit layer decides "allow", "ask" or "deny", not %s', tostring(verdict.decision))
  end
  return verdict
end

---@param ... any
---@return any ...
function results.value(...)
  return ...
end

return results
