-- Commits what a finished run changed, with the prompt as the subject. Your own changes are never swept in:
-- if the tree had any before the run, nothing is committed.

---@param ... string
---@return string? output
local function git(...)
  -- Unlike a plain git, this one runs no hook that the agent may have planted.
  local finished = require("std.git").run { args = { ... } }
  return finished and finished.code == 0 and finished.output or nil
end

moonlet.on("run", function(event, proceed)
  local was_clean = not event.agent.options.parent and git("status", "--porcelain") == ""
  local outcome = proceed(event)
  if was_clean and outcome.status == "done" and git("status", "--porcelain") ~= "" then
    local subject = moonlet.text.clip(moonlet.text.masked(event.text or ""):match("%S[^\n]*") or "Go on", 72)
    if not (git("add", "--all") and git("commit", "--message", subject)) then
      warn("the changes could not be committed")
    end
  end
  return outcome
end)
