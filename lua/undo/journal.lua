-- What a run's journal adds up to: for each file, how it was before the run and after it.

local lines = require("undo.lines")
local lists = require("std.lists")
local pace = require("undo.pace")
local snapshots = require("undo.snapshots")
local states = require("undo.states")
local store = require("undo.store")

local fs = moonlet.fs

---Why a path is not undone, or not wholly, in the order in which that is told.
local REASONS = {
  { "opaque", "Not covered, being unreadable, busy, past the limit for copies, or over 64 MiB" },
  { "in_git", "Not covered, as git can't give back what these held; its history may still have that" },
  { "moved_in", "Left in place, having been moved from a path that git ignores" },
  { "interrupted", "Someone else changed these in mid-run, so they go back only to that version" },
  { "anothers", "Left alone, having been changed by someone else or by a background job" },
}

local journal = {}

---@param record undo.Record
---@param path string the journal's
local function fetch_blobs(record, path)
  local wanted, is_wanted = {}, {}
  lines.each(path, function(line)
    local blob = line.before and line.before.blob
    if blob and not is_wanted[blob] then
      local objects = line.before.objects
      is_wanted[blob], wanted[objects] = true, wanted[objects] or {}
      table.insert(wanted[objects], blob)
    end
  end)
  for objects, ids in pairs(wanted) do
    snapshots.fetch(record, objects, ids)
  end
end

---Joins each file's changes.
---@param record undo.Record
---@param path string the journal's
---@return table<string, string> changes by path, encoded
---@return table<string, string> left the reason for each path that has one
local function join(record, path)
  local changes, left, is_disturbed = {}, {}, {}
  lines.each(path, function(line)
    local earlier = line.path and changes[line.path] and lines.decode(changes[line.path])
    if line.left then
      left[line.path], is_disturbed[line.path] = left[line.path] or line.left, true
    elseif line.is_restless and earlier then
      earlier.is_unsure = true
      changes[line.path] = lines.encode(earlier)
    end
    -- A kill may have had it noted twice.
    if
      not line.after or earlier and not is_disturbed[line.path] and states.same(earlier.after, line.after)
    then
      return
    end
    is_disturbed[line.path] = nil
    -- Without a copy nothing can be compared, and only a note tells that someone else came in between.
    local is_presumed = line.before.kind == "opaque" and not left[line.path]
    if earlier and (is_presumed or states.same(earlier.after, line.before)) then
      line.before, line.is_unsure = earlier.before, line.is_unsure or earlier.is_unsure
    else
      -- Going further back would take the other's change away too.
      line.before, left[line.path] =
        snapshots.adopt(record, line.before), earlier and "interrupted" or left[line.path]
    end
    changes[line.path] = lines.encode(line)
  end)
  return changes, left
end

---@param keyed table<string, any>
---@return string[]
local function sorted_keys(keyed)
  local keys = {}
  for key in pairs(keyed) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

---@param left table<string, string>
---@return string[] sentences
local function describe(left)
  local sentences, paths = {}, sorted_keys(left)
  for _, reason in ipairs(REASONS) do
    local names = { count = 0 }
    for _, path in ipairs(paths) do
      if left[path] == reason[1] then
        states.add(names, states.name(path))
      end
    end
    sentences[#sentences + 1] = names[1] and ("%s: %s"):format(reason[2], states.join(names))
  end
  return sentences
end

---Puts the backups into the checkpoint, and sets the record's `files`, `bytes` and `gaps`.
---@param record undo.Record
---@return string[] changes encoded, in path order
---@return boolean has_changed_any perhaps in a way that can't be undone
function journal.add_up(record)
  local path = store.path(record, "journal.jsonl")
  fetch_blobs(record, path)
  local changes, left = join(record, path)
  local list, saved = {}, { count = 0 }
  for _, file in ipairs(sorted_keys(changes)) do
    local change = assert(lines.decode(changes[file]))
    local before, after = change.before, change.after
    if (before.kind == "opaque" or after.kind == "opaque") and not states.same(before, after) then
      left[file] = before.is_in_git and "in_git" or "opaque"
      if before.hash then
        states.add(
          saved,
          ("What %s held before is in %s"):format(states.name(file), store.backup(record, before))
        )
      end
    elseif not states.same(before, after) then
      list[#list + 1], left[file] = changes[file], left[file] == "interrupted" and "interrupted" or nil
      record.files = record.files + ((change.is_unsure or states.is_of_folder(change)) and 0 or 1)
    end
    pace()
  end
  for _, name in ipairs(fs.list(store.path(record)) or {}) do
    record.bytes = record.bytes
      + (name:find("^%x+$") and fs.stat(store.path(record, name)) or { size = 0 }).size
  end
  local has_changed_any = list[1] ~= nil
  for _, reason in pairs(left) do
    has_changed_any = has_changed_any or reason ~= "anothers"
  end
  lists.extend(record.gaps, describe(left))
  record.gaps[#record.gaps + 1] = saved[1] and states.join(saved, "\n")
  record.has_unused_backups = saved[1] and true
  return list, has_changed_any
end

return journal
