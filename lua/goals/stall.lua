-- Noticing that a goal goes nowhere: its check fails alike, again and again, with no change in between.

local receipt = require("receipt.api")

local MAX_FAILURES = 3
---@class goals.Stall
---@field agent moonlet.Agent
---@field failures integer alike, and in a row
---@field gist? string of the last failure
---@field files? string how they were after the last check
local Stall = {}
Stall.__index = Stall

---@param agent moonlet.Agent
---@return goals.Stall
function Stall.new(agent)
  return setmetatable({ agent = agent, failures = 0 }, Stall)
end

---Whether the files may differ from those that the last check left.
---@return boolean
function Stall:has_changes()
  local files = receipt.fingerprint(self.agent)
  return not files or files ~= self.files
end

---@param output string
---@param had_changes boolean what `has_changes` said before the check, which may write files of its own
---@return boolean is_stuck
function Stall:note_failure(output, had_changes)
  local gist = receipt.gist_of(output)
  self.failures = gist == self.gist and not had_changes and self.failures + 1 or 1
  self.gist, self.files = gist, receipt.fingerprint(self.agent)
  return self.failures >= MAX_FAILURES
end

return Stall
