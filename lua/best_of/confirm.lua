-- Applying an attempt, and running the check once more in the real workspace.
--
-- The check may have passed in the copy for a reason that the change does not bring along. It may have reached the
-- original files, as through an editable install, or needed an ignored file.

local notice = require("std.notice")

local MAX_OUTPUT_BYTES = 2000

---@param agent moonlet.Agent
---@param attempt best_of.Attempt
---@return worktrees.Merge?
local function apply(agent, attempt)
  local change = attempt.change --[[@as worktrees.Change]]
  local merge, why = change:apply(agent, attempt.name)
  if merge then
    return merge
  end
  local is_saved, patch = pcall(change.save, change)
  local where = is_saved and "\nIts change is in " .. patch or ""
  attempt:become("rejected", ("it can't be applied: %s%s"):format(why, where))
end

---@param agent moonlet.Agent
---@param attempt best_of.Attempt
---@return boolean has_won
---@return string? halt why the workspace is not as it was
return function(agent, attempt)
  attempt:become("confirming")
  local merge, goal = apply(agent, attempt), agent:state("goal")
  if not merge then
    return false
  end
  -- An interrupt must not leave a change that nobody has confirmed.
  local _ <close> = moonlet.defer(function()
    return attempt.status == "won" or merge:revert()
  end)
  local result = goal and require("goals.api").check(agent, goal) or {}
  if not result.is_error then
    attempt:become("won")
    return true
  end
  notice(
    agent,
    "Attempt %d passed in its copy, but fails in the workspace, so it is taken back.",
    attempt.number
  )
  local output = require("std.shorten").to_both_ends(result.text, MAX_OUTPUT_BYTES)
  attempt:become("rejected", "its check fails in the real workspace\n" .. output)
  local _, why = merge:as_step_of(agent, attempt.name, merge.revert)
  return false, why
end
