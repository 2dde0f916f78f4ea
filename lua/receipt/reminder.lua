-- Done means checked: a run that has changed code and not tested it is reminded, once.

local Ledger = require("receipt.ledger")
local receipt = require("receipt.api")

local REMINDER = "You have changed code, and the tests have not run since. Run `%s`, or the part of it that covers your "
  .. "change, and fix what you broke. Then give your whole final answer again."

-- A goal's check has passed by the time that this layer looks.
moonlet.on("run", function(event, proceed)
  local agent, outcome = event.agent, proceed(event)
  local command = not require("std.profile").is_small(agent) and receipt.test_that_is_due(agent, outcome)
  if not command then
    return outcome
  end
  local ledger = assert(Ledger.of(agent))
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
end, { order = "test_reminder" })
