-- Bringing a checkpoint of format 1 up to date. It had its changes in its record, and what /undo took away among its
-- backups, where pruning would lose it.

local kept = require("undo.kept")
local lines = require("undo.lines")
local pace = require("undo.pace")
local states = require("undo.states")
local store = require("undo.store")

local fs = moonlet.fs

---@param record table
---@return number? time nil if its run is still under way
local function end_of(record)
  local stamp = fs.stat(store.path(record, "ended"))
  -- A process id is used again, so only the witness's own command line shows that it lives.
  local witness = fs.read(("/proc/%s/cmdline"):format(record.pending.witness)) or ""
  if not stamp and witness:find(record.id, 1, true) then
    return nil
  end
  stamp = stamp or fs.stat(store.path(record, "record.json"))
  return stamp and stamp.modified
end

---Lists the changes of a run that was killed.
---@param record table
---@param ended number
local function settle(record, ended)
  local pending = record.pending
  local before = pending.late
  if pending.snapshot then
    local is_compared, why = pcall(require("undo.format_1_tree").compare, record, pending.snapshot, before)
    record.gaps[#record.gaps + 1] = not is_compared
        and "The changes of shell commands are not covered: " .. why
      or nil
  end
  for path, state in pairs(pending.early) do
    before[path] = state
  end
  for path, state in pairs(before) do
    local after, stat = states.read(path)
    if not (states.same(state, after) or state.kind == "opaque" or after.kind == "opaque") then
      local is_later = stat and stat.kind ~= "folder" and stat.changed > ended
      table.insert(
        record.changes,
        { path = path, before = state, after = after, is_unsure = is_later or nil }
      )
    end
  end
  table.sort(record.changes, function(a, b)
    return a.path < b.path
  end)
  record.status, record.pending = "done", nil
end

---Raises on failure, and then leaves the checkpoint as it was.
---@param record table
---@return undo.Record
return function(record)
  local ended = record.pending and end_of(record)
  if ended then
    settle(record, ended)
  elseif record.pending then
    return record
  end
  local changes = {}
  record.files = 0
  for index, change in ipairs(record.changes) do
    local after = change.after
    if after.kind == "unknown" then
      change.after, change.is_unsure = states.read(change.path), true
    end
    local taken = record.status ~= "done" and after.hash and store.backup(record, after)
    if taken and fs.stat(taken) and not states.same(states.read(change.path), after) then
      assert(fs.copy(taken, kept.path(record, "undo", change.path), { private = true, mode = after.mode }))
    end
    changes[index] = lines.encode(change)
    record.files = record.files + ((change.is_unsure or states.is_of_folder(change)) and 0 or 1)
    pace()
  end
  record.changes = nil
  store.save_changes(record, changes)
  return record
end
