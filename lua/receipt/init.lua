-- The receipt: what a run has changed, and which checks it ran.

local Ledger = require("receipt.ledger")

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
end, { order = "receipt" })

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
end, { order = "receipt" })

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
end, { order = "receipt" })
