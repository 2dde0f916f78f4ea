-- The verdict on a call, in two halves. Hooks and scripts have their say between them.

local confinement = require("permissions.confinement")
local hidden = require("permissions.hidden")
local limits = require("permissions.limits")
local lists = require("std.lists")
local mode = require("std.mode")
local needs_of = require("permissions.needs")
local places = require("project.api").places
local rule = require("permissions.rule")
local rulebook = require("permissions.rulebook")

local MAX_HINT_BYTES = 300
local SANDBOX_HINT = "Run moonlet in a terminal, or see --sandbox-hosts and --sandbox-writable."
local RULE_HINT = "No flag overrules that, not even --yolo: run moonlet in a terminal, or change the rule."

local judge = {}

---@param needs permissions.Needs
---@param call moonlet.Call
---@return string
local function hint_for(needs, call)
  local flags = {}
  for index, text in ipairs(needs.missing) do
    flags[index] = ("--allow '%s'"):format(text:gsub("'", [['\'']]))
  end
  local rules = table.concat(flags, " ")
  local is_edit = call.access.writes[1] and needs.missing[1]:find("^Edit%(%./")
  local looser = is_edit and not needs.accepts_edits and "--accept-edits, "
    or call.access.commands[1] and mode.of(call.agent) ~= "auto" and "--auto, "
  return ("To allow it, pass %s%sor --yolo."):format(
    #rules <= MAX_HINT_BYTES and rules .. ", " or "an --allow rule, ",
    not needs.is_guarded and looser or ""
  )
end

---What the mode and the allow rules say.
---@param call moonlet.Call
---@return moonlet.Verdict
function judge.by_mode(call)
  local name = mode.of(call.agent)
  if name == "yolo" then
    return { decision = "allow", by = "mode", reason = "yolo mode" }
  end
  local is_sandboxed = name == "auto" and call.access.commands[1] and require("sandbox.api").is_available()
  local options =
    { accepts_edits = name == "accept-edits" or name == "auto", accepts_commands = is_sandboxed }
  local needs = needs_of(call, rulebook.current(), options)
  if needs.reasons[1] then
    return {
      decision = "ask",
      by = "mode",
      reason = table.concat(needs.reasons, "; "),
      rule = table.concat(needs.missing, ", "),
      rules = needs.missing,
      hint = hint_for(needs, call),
      is_guarded = needs.is_guarded,
      asks_to_read = needs.asks_to_read,
    }
  end
  local used = {}
  for text in pairs(needs.used) do
    used[#used + 1] = text
  end
  table.sort(used)
  if call.access.commands[1] then
    confinement.note_needs(call, needs, is_sandboxed)
  end
  return {
    decision = "allow",
    by = used[1] and "rule" or "mode",
    matched = used[1] and table.concat(used, ", "),
    reason = used[1] and "the allow rule " .. table.concat(used, ", ")
      or ("%s mode%s"):format(name, (is_sandboxed or needs.query) and ", in the sandbox" or ""),
  }
end

---@param call moonlet.Call
---@return boolean
local function may_change(call)
  for _, line in ipairs(call.access.commands) do
    if not (require("permissions.shell.effects").only_reads(line) or confinement.hold_if_query(call)) then
      return true
    end
  end
  local is_shell = call.name == "bash" and call.access.commands[1] and not call.access.writes[1]
  return not (call.access.readonly or is_shell or call.name == "task")
end

---@param call moonlet.Call
---@param rules permissions.Rules
---@param is_asked boolean an ask rule covers the call, so a yes is a yes to reading that
---@return string[]
local function hidden_from(call, rules, is_asked)
  local root = call.access.reads[1] or moonlet.paths.workspace
  local hides_keys = call.name == "grep" and mode.of(call.agent) ~= "yolo" and not places.key_name(root)
  local globs = hides_keys and places.key_globs((rule.escape(root):gsub("/$", ""))) or {}
  return lists.extend(globs, hidden.globs(is_asked and {} or rules.ask, rules.deny))
end

---@param call moonlet.Call
---@return string? reason
local function sandbox_question(call)
  if not (call.access.commands[1] and mode.is_sandboxed(call.agent)) then
    return nil
  end
  local sandbox = require("sandbox.api")
  local question
  if sandbox.is_available() then
    question = sandbox.asks_to_leave(call) and "it asks to run outside the sandbox"
  else
    question = moonlet.settings.sandbox and "there is no sandbox to run it in"
  end
  call.leaves_sandbox = question and not call.only_reads
  return call.leaves_sandbox and question or nil
end

---@param call moonlet.Call
---@param asked? permissions.Rule the ask rule that covers it
---@param doubt? string why a deny or ask rule might
---@return moonlet.Verdict?
local function unavoidable_question(call, asked, doubt)
  local matched, reason = asked and asked.text, sandbox_question(call)
  if reason then
    return { decision = "ask", by = "mode", matched = matched, reason = reason, hint = SANDBOX_HINT }
  end
  reason = matched and ("the ask rule %s covers it"):format(matched) or doubt
  return reason and { decision = "ask", by = "rule", matched = matched, reason = reason, hint = RULE_HINT }
    or nil
end

---What no allow rule, hook or script can overrule: deny rules, plan mode, ask rules and the sandbox.
---@param call moonlet.Call
---@param proceed fun(call: moonlet.Call): moonlet.Verdict
---@return moonlet.Verdict
function judge.within_limits(call, proceed)
  local rules, name = rulebook.current(), mode.of(call.agent)
  call.only_reads, call.query = name == "plan" or nil, nil
  local denied, doubt, advice = limits.covering(rules.deny, call, function()
    call.needs_enforcing = confinement.enforces_rules(call)
    return call.needs_enforcing
  end)
  if denied then
    return {
      decision = "deny",
      by = "rule",
      matched = denied.text,
      reason = ("the deny rule %s covers this call%s"):format(
        denied.text,
        advice and ". " .. advice .. "." or ""
      ),
    }
  elseif name == "plan" and may_change(call) then
    local reason = "in plan mode nothing may change, and only read-only commands run."
      .. (call.agent.options.parent and "" or " Present a plan instead.")
    return { decision = "deny", by = "mode", reason = reason }
  end
  local asked, second_doubt = limits.covering(rules.ask, call)
  confinement.mind_rules(call, rules)
  local question = unavoidable_question(call, asked, doubt or second_doubt)
  call.needs_user = question ~= nil

  local verdict = proceed(call)
  if question and verdict.decision ~= "deny" then
    question.asks_to_read = verdict.asks_to_read or asked and asked.kind == "read"
    verdict = question
  end
  if verdict.decision == "ask" and name == "dont-ask" then
    local reason = ("%s, and dont-ask mode refuses what needs approval"):format(
      verdict.reason or "it would ask"
    )
    return { decision = "deny", by = "mode", matched = verdict.matched, reason = reason }
  end
  local globs = hidden_from(call, rules, asked ~= nil)
  if globs[1] then
    verdict.hidden = lists.extend(globs, verdict.hidden)
  end
  return verdict
end

return judge
