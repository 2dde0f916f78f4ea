-- A receipt, in a few lines.

local glyphs = require("front.glyphs")

local MAX_FILES, MAX_CHECKS, MAX_BYTES = 8, 4, 100

---@param text string anyone's
---@return string
local function one_line(text)
  local line = moonlet.text.clip(text:match("^%C*"), MAX_BYTES)
  return #line < #text and line .. glyphs.own("…") or line
end

---@param changes receipt.Change[]
---@return string
local function describe_changes(changes)
  local parts = {}
  for index = 1, math.min(#changes, MAX_FILES) do
    local change = changes[index]
    local has_lines = math.type(change.added) and change.added + change.removed > 0
    parts[index] = one_line(change.path)
      .. (has_lines and (" +%d -%d"):format(change.added, change.removed) or "")
  end
  parts[#parts + 1] = #changes > MAX_FILES and ("and %d more"):format(#changes - MAX_FILES) or nil
  return parts[1] and table.concat(parts, ", ") or "no file"
end

---Each command once, with its last result, and the latest last.
---@param checks receipt.Check[]
---@return string
local function describe_checks(checks)
  local parts, runs = {}, {}
  for _, check in ipairs(checks) do
    runs[check.command] = (runs[check.command] or 0) + 1
  end
  for index = #checks, 1, -1 do
    local command, code = checks[index].command, checks[index].exit_code
    if runs[command] and #parts < MAX_CHECKS then
      local result = code == 0 and "passed"
        or math.type(code) and "failed with exit " .. code
        or "was stopped"
      -- In a pipe or a list, the code is the last program's.
      result = code == 0 and command:gsub("&&", ""):find("[|;\n]") and "ended with exit 0" or result
      local count = runs[command] > 1 and (" (run %d times)"):format(runs[command]) or ""
      table.insert(parts, 1, ("`%s` %s%s"):format(one_line(command), result, count))
      runs[command] = nil
    end
  end
  return parts[1] and table.concat(parts, ", ") or "nothing"
end

---@param changes receipt.Change[]
---@param ledger receipt.Ledger
---@return string
return function(changes, ledger)
  local lines = { "Changed: " .. describe_changes(changes), "Checked: " .. describe_checks(ledger.checks) }
  if ledger.tested_code and ledger:has_untested_code() then
    table.insert(lines, "Code has changed since the tests last ran.")
  end
  if ledger.changes and ledger.changes.unseen_calls > 0 then
    table.insert(lines, "There are too many files here to tell what commands changed.")
  end
  return table.concat(lines, "\n")
end
