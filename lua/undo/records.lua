-- Turning what a run left behind into a list of changes, when it ends or after it was killed.

local child = require("std.child")
local states = require("undo.states")
local store = require("undo.store")

local fs = moonlet.fs

local records = {}

---@param record undo.Record
---@param why string
function records.note_no_snapshot(record, why)
  table.insert(
    record.gaps,
    ("Only the file tools' changes are covered, not those of shell commands: %s."):format(why)
  )
  if moonlet.paths.repo then
    warn("/undo will not cover this run's shell commands: ", why)
  end
end

---@param record undo.Record
---@return table<string, undo.State>
local function states_before(record)
  local pending = assert(record.pending)
  local before = pending.late
  if pending.snapshot then
    local compared, why = pcall(require("undo.tree").compare, record, pending.snapshot, before)
    if not compared then
      records.note_no_snapshot(record, why --[[@as string]])
    end
  end
  for path, state in pairs(pending.early) do
    before[path] = state
  end
  return before
end

---A new run ends what /redo could have brought back.
---@param record undo.Record
local function drop_undone_before(record)
  for _, id in ipairs(store.ids()) do
    local earlier = id < record.id and store.load(id)
    if earlier and earlier.status == "undone" then
      store.remove(earlier)
    end
  end
end

---Turns an open record into a list of changes, or removes it if there are none.
---@param record undo.Record
---@param ended? number when the run was killed; what changed later may be the user's work
function records.settle(record, ended)
  local has_any_change = false
  for path, before in pairs(states_before(record)) do
    local after = states.read(path)
    local has_changed = not states.same(before, after)
    has_any_change = has_any_change or has_changed
    if has_changed and (before.kind == "opaque" or after.kind == "opaque") then
      local gap = "Not covered, being unreadable or over %d MiB: %s"
      table.insert(record.gaps, gap:format(states.MAX_FILE_BYTES >> 20, states.name(path)))
    elseif has_changed then
      local stat = ended and after.kind ~= "folder" and fs.stat(path, { follow = false })
      after = stat and stat.changed > ended and { kind = "unknown" } or after
      table.insert(record.changes, { path = path, before = before, after = after })
    end
  end
  table.sort(record.changes, function(a, b)
    return a.path < b.path
  end)
  record.status, record.pending = "done", nil
  if has_any_change then
    assert(store.save(record))
    drop_undone_before(record)
  else
    store.remove(record)
  end
end

---@param record undo.Record
---@return number? time nil if its run is still under way
local function end_of(record)
  local stamp = fs.stat(store.path(record, "ended"))
  if not stamp then
    local probe = child.run({ argv = { "sh", "-c", 'kill -0 "$0"', tostring(record.pending.witness) } })
    if probe and probe.code == 0 then
      return nil
    end
  end
  -- A power cut leaves no stamp.
  stamp = stamp or fs.stat(store.path(record, "ended")) or fs.stat(store.path(record, "record.json"))
  return stamp and stamp.modified
end

---This workspace's records, oldest first, with those that a killed run left open settled.
---@return undo.Record[] records
---@return string? problem one of them can't be read, and the list starts after it
function records.list()
  local list, problem = {}, nil
  for _, id in ipairs(store.ids()) do
    local record, why = store.load(id)
    local ended = record and record.pending and end_of(record)
    if record and ended then
      records.settle(record, ended)
      record = store.load(id)
    elseif why then
      list, problem = {}, why
    end
    list[#list + 1] = record
  end
  return list, problem
end

return records
