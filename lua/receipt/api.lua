-- What other features may ask of the receipt, and add to it.

local Ledger = require("receipt.ledger")

local api = {}

---Lists a check that a feature has run itself.
---@param agent moonlet.Agent
---@param command string
---@param result moonlet.Result
---@param is_test boolean
function api.note_check(agent, command, result, is_test)
  local ledger = Ledger.of(agent)
  if ledger then
    ledger:note_check(command, result, is_test)
  end
end

---Before a feature changes files itself.
---@param agent moonlet.Agent
---@param paths string[]
function api.expect_writes(agent, paths)
  local ledger = Ledger.of(agent)
  if ledger then
    ledger:expect({ name = "", args = {}, access = { writes = paths, commands = {} } } --[[@as any]])
  end
end

---@param agent moonlet.Agent
---@return string? mark the same only as long as no file may have changed in this run
function api.fingerprint(agent)
  local ledger = Ledger.of(agent)
  return ledger and ledger:fingerprint()
end

---@param output string of a check that failed
---@return string gist the same for failures that are alike
function api.gist_of(output)
  return require("receipt.gist")(output)
end

---@param agent moonlet.Agent
---@param outcome moonlet.Outcome of its run
---@return string? command the project's test, if the run has changed code since that last ran, and it may run
function api.test_that_is_due(agent, outcome)
  local ledger = not (outcome.is_error or agent.options.parent) and Ledger.of(agent)
  if not (ledger and ledger.changes and moonlet.settings.remind_to_test) then
    return nil
  end
  local command = require("project.api").commands().test[1]
  return command
      and ledger:has_untested_code()
      and require("std.lists").find(agent:tools(), function(tool)
        return tool.name == "bash"
      end)
      and require("permissions.api").may_run(agent, command)
      and command
    or nil
end

return api
