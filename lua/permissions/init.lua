-- Rules: what is always allowed, always asked about, and never done.

local mode = require("std.mode")

local settings = moonlet.settings

for _, declared in ipairs({
  { "allow", "Run without asking" },
  { "ask", "Always ask about" },
  { "deny", "Never run" },
}) do
  local effect = declared[1]
  moonlet.setting({
    name = effect,
    type = "list",
    placeholder = "RULE",
    safe = effect ~= "allow",
    description = declared[2] .. " what this rule covers",
    check = function(texts)
      return require("permissions.rule").check_all(texts, effect)
    end,
  })
end

moonlet.setting({
  name = "permissions",
  type = "table",
  description = "Lists of rules: allow, ask and deny",
  check = function(permissions)
    return require("permissions.rulebook").check_permissions(permissions)
  end,
  safe = function(permissions)
    permissions.allow, permissions.defaultMode, permissions.additionalDirectories = nil, nil, nil
    return permissions
  end,
})

---@param call moonlet.Call
---@param proceed fun(call: moonlet.Call): moonlet.Verdict
---@return moonlet.Verdict
local function within_limits(call, proceed)
  local has_limits = settings.deny[1]
    or settings.ask[1]
    or settings.permissions.deny
    or settings.permissions.ask
  if mode.of(call.agent) == "yolo" and not (has_limits or mode.is_sandboxed(call.agent)) then
    return proceed(call)
  end
  return require("permissions.judge").within_limits(call, proceed)
end

---The verdicts that have passed the rules, and what each decided then.
---@type table<moonlet.Verdict, string>
local judged = setmetatable({}, { __mode = "k" })

moonlet.on("permit", function(call, proceed)
  local verdict = within_limits(call, proceed)
  judged[verdict] = verdict.decision
  return verdict
end, { order = "rules" })

-- A script outside the rules sees their verdict. If it gives a looser one, that has to pass them too.
moonlet.on("permit", function(call, proceed)
  local verdict = proceed(call)
  if verdict.decision == "deny" or judged[verdict] == verdict.decision then
    return verdict
  end
  local only_reads, query = call.only_reads, call.query
  return within_limits(call, function()
    call.only_reads, call.query = call.only_reads or only_reads, query or call.query
    return verdict
  end)
end, { order = "last_word" })

-- Inside the sandbox's layer, whose limits it adds to.
moonlet.on("process", function(event, proceed)
  local call = event.call
  local has_rules = event.sandbox and (settings.deny[1] or settings.permissions.deny)
  if
    call and (has_rules or call.needs_enforcing or call.runs_git or call.only_reads or call.git_attributes)
  then
    return require("permissions.enforce")(event, proceed)
  end
  return proceed(event)
end, { order = "innermost" })

moonlet.on("ask", function(event, proceed)
  local answer = proceed(event)
  if event.kind == "approval" and answer.text == "always" and not answer.is_error then
    for _, text in ipairs(event.verdict.rules or { event.verdict.rule }) do
      local is_saved, why = require("permissions.saved").add(text)
      if not is_saved then
        warn(("the rule %s was not saved: %s"):format(text, why))
      end
    end
  end
  return answer
end, { order = "save_rule" })

moonlet.command({
  name = "permissions",
  description = "Show the rules, or how a call would be judged",
  usage = "[check COMMAND|allow RULE|forget RULE]",
  group = "Safety",
  complete = function()
    return { "check", "allow", "forget" }
  end,
  run = function(text, agent)
    return require("permissions.command")(text, agent)
  end,
})
