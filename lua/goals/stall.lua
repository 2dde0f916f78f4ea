-- Noticing that a goal goes nowhere: its check fails alike, again and again, with no change in between.

local Ledger = require("receipt.ledger")

local MAX_FAILURES = 3
---What differs from one run of a check to the next: durations, times, addresses, process ids, temporary names.
local INCIDENTAL = {
  "%d[%d.,]*%s?[mµnu]*s%f[%W]",
  "%d[%d.,]* ?%a*seconds?",
  "duration_ms:? [%d.]+",
  "%d+:%d%d:%d%d[%d.,_]*",
  "%d%d%d%d%-%d%d%-%d%dT[%d_:.]+",
  "0x%x%x%x%x%x%x+",
  "' %(%d+%) panicked",
  "%d+ Aborted",
  "%d+ Segmentation",
  "==%d+==",
  "%(node:%d+%)",
  "[Ss]eed[ :=]+%d+",
  "/tmp/[^%s/]+",
  "pytest%-%d+",
  "output%-%d+%-%d+",
}

---@class context.Stall
---@field agent moonlet.Agent
---@field failures integer alike, and in a row
---@field gist? string of the last failure
---@field files? string how they were after the last check
local Stall = {}
Stall.__index = Stall

---@param agent moonlet.Agent
---@return context.Stall
function Stall.new(agent)
  return setmetatable({ agent = agent, failures = 0 }, Stall)
end

---@param output string
---@return string gist the same for failures that are alike
function Stall.gist_of(output)
  for _, pattern in ipairs(INCIDENTAL) do
    output = output:gsub(pattern, "")
  end
  return output
end

---Whether the files may differ from those that the last check left.
---@return boolean
function Stall:has_changes()
  local ledger = Ledger.of(self.agent)
  return not ledger or ledger:fingerprint() ~= self.files
end

---@param output string
---@param had_changes boolean what `has_changes` said before the check, which may write files of its own
---@return boolean is_stuck
function Stall:note_failure(output, had_changes)
  local gist, ledger = Stall.gist_of(output), Ledger.of(self.agent)
  self.failures = gist == self.gist and not had_changes and self.failures + 1 or 1
  self.gist, self.files = gist, ledger and ledger:fingerprint()
  return self.failures >= MAX_FAILURES
end

return Stall
