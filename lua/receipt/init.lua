-- Done means checked: a reminder to run the tests, and a receipt of what a run changed and checked.

local Ledger = require("receipt.ledger")

local REMINDER = "You have changed code, and the tests have not run since. Run `%s`, or the part of it that covers your "
  .. "change, and fix what you broke. Then give your whole final answer again."
---A cheap first look, so that most commands need no parser.
local CHECK_WORDS =
  { "est", "lint", "check", "spec", "clippy", "vet", "tsc", "ox", "py", "mocha", "flake", "rubocop" }

moonlet.setting({
  name = "remind_to_test",
  default = true,
  sources = { "env", "config" },
  safe = true,
  description = "Remind the model to run the tests after it has changed code",
})

moonlet.on("run", function(event, proceed)
  if not Ledger.of(event.agent.options.parent) then
    Ledger.open(event.agent)
  end
  return proceed(event)
end, { order = 85 })

---@param command string
---@return any
local function may_be_a_check(command)
  for _, word in ipairs(CHECK_WORDS) do
    if command:find(word, 1, true) then
      return true
    end
  end
  return moonlet.settings.test_command or moonlet.settings.lint_command
end

moonlet.on("execute", function(call, proceed)
  local ledger = not call.access.readonly and Ledger.of(call.agent)
  if not ledger then
    return proceed(call)
  end
  ledger:expect(call)
  local result = proceed(call)
  -- A script that runs a check of its own notes it itself.
  local command = call.name == "bash" and not (call.nested or call.args.background) and call.args.command
  local kind = command and may_be_a_check(command) and require("receipt.runners")(command)
  if command and kind then
    ledger:note_check(command, result, kind == "test")
  elseif command and not result.is_error then
    ledger:note_command(command)
  elseif ledger.changes and call.access.writes[1] then
    ledger.changes:note_report(result.details)
  end
  return result
end, { order = 55 })

-- Not at the end of the run's layer: a run that was cancelled can't wait for git.
moonlet.on("show", function(event, proceed)
  local ledger = event.type == "done" and Ledger.close(event.agent)
  if not ledger then
    return proceed(event)
  end
  local changes, checks = ledger.changes and ledger.changes:list() or {}, ledger.checks
  event.outcome.changes, event.outcome.checks = changes, checks
  proceed(event)
  if changes[1] or checks[1] then
    local text = require("receipt.wording")(changes, ledger)
    moonlet.call("show", { type = "receipt", agent = event.agent, text = text })
  end
end, { order = 200 })

if not require("std.profile").includes("coding") then
  return
end

-- A goal's check has passed by the time that this layer looks.
moonlet.on("run", function(event, proceed)
  local agent, outcome = event.agent, proceed(event)
  local ledger = not (outcome.is_error or agent.options.parent) and Ledger.of(agent)
  if not (ledger and ledger.changes and moonlet.settings.remind_to_test) then
    return outcome
  end
  local command = require("project.commands")().test[1]
  if
    not (command and ledger:has_untested_code() and require("permissions.foresee").may_run(agent, command))
  then
    return outcome
  elseif require("std.profile").is_small(agent) then
    require("small_models.request").run_tests(agent, command)
    return outcome
  end
  require("std.notice")(agent, "The tests have not run since the last change; reminding the model.")
  local code, checks = ledger:code_fingerprint(), #ledger.checks
  local second = proceed({ text = REMINDER:format(command), source = "untested" })
  -- The work was done before the reminder, and the receipt says whether it is tested.
  local is_unanswered = second.is_error and agent:entries({ last = 1 })[1].source == "untested"
  local last_check = ledger.checks[checks + 1] and ledger.checks[#ledger.checks]
  local is_only_confirmed = last_check and last_check.exit_code == 0 and ledger:code_fingerprint() == code
  if is_unanswered or second.kind == "empty" or second.kind == "limit" and is_only_confirmed then
    warn("the reminder got no answer: ", second.error)
    return outcome
  end
  return second
end, { order = -42 })
