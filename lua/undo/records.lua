-- The workspace's checkpoints: closing one, when its run ends or after it was killed, and listing them.

local Observer = require("undo.observer")
local activity = require("undo.activity")
local journal = require("undo.journal")
local lists = require("std.lists")
local snapshots = require("undo.snapshots")
local store = require("undo.store")

local fs = moonlet.fs

local records = {}

---@param record undo.Record
---@param sentence string
function records.note_gap(record, sentence)
  table.insert(record.gaps, sentence)
  record.pending.has_failed = true
  warn("/undo will not cover all of this run. ", sentence)
end

---@param record undo.Record
---@param why? string
function records.note_no_snapshot(record, why)
  local sentence = ("Only the file tools' changes are covered, not those of shell commands: %s."):format(why)
  if moonlet.paths.repo then
    records.note_gap(record, sentence)
  else
    table.insert(record.gaps, sentence)
  end
end

---Turns an open record into a list of changes. One that may have changed something stays even if it lists nothing,
---or /undo would take back the run before it.
---@param record undo.Record
---@param has_job? boolean a background job of its own may have made the changes that seem to be others'
function records.settle(record, has_job)
  local changes, has_changed_any = journal.add_up(record)
  local is_needed = has_changed_any
    or record.pending.has_failed
    or has_job and moonlet.paths.repo and record.gaps[1]
  record.status, record.pending = "done", nil
  if not is_needed then
    return store.remove(record)
  end
  store.save_changes(record, changes)
  fs.remove(store.path(record, "journal.jsonl"))
  fs.remove(store.path(record, "snapshot"))
end

---@param record undo.Record
local function settle_killed(record)
  local observer, stamp = Observer.revive(record), fs.stat(store.path(record, "ended"))
  local steps = observer.steps
  -- A power cut, or the end of a container, leaves no stamp.
  local kill = { at = stamp and stamp.modified or 0, doubt = stamp and 0 or activity.LONGEST_BEAT }
  for _, step in ipairs(steps) do
    kill.at = math.max(kill.at, activity.last_beat(step) or step.began)
  end
  if record.pending.root and observer:command() then
    local why = "the snapshot was lost"
    if fs.stat(store.path(record, "snapshot")) then
      observer.snapshot, why = snapshots.open(record, record.pending.root) --[[@as any]]
    end
    if not observer.snapshot then
      records.note_no_snapshot(record, why)
    end
  end
  for _, step in ipairs(steps) do
    step.ended = kill.at + kill.doubt
  end
  if steps[1] then
    observer.kill = kill
    observer:look()
  end
  records.settle(record)
  for _, step in ipairs(steps) do
    step.ended = kill.at
    activity.finish(step)
  end
end

---@param id string
---@return undo.Record? record
---@return string? why
local function load_settled(id)
  local record, why = store.load(id)
  if record and record.version == 1 then
    return require("undo.format_1")(record)
  end
  local lock <close> = record and record.pending and store.claim(record)
  -- Its run may have ended since it was read.
  local killed = lock and store.load(id)
  if killed and killed.pending then
    settle_killed(killed)
    records.tidy_after(killed)
  end
  if lock then
    return store.load(id)
  end
  return record, why
end

---This workspace's records, oldest first, for one who holds the lock. Those that a killed run left open are settled.
---@return undo.Record[] records
---@return string? problem one of them can't be read, and the list starts after it
function records.list()
  local list, problem, ids = {}, nil, store.ids()
  -- The latest first, since settling a run may end what earlier ones could have redone.
  for index = #ids, 1, -1 do
    local id = ids[index]
    local is_loaded, record, why = pcall(load_settled, id)
    if not is_loaded then
      record, why =
        nil,
        ("%s can't be read (%s); delete it to pass over that run"):format(store.path({ id = id }), record)
    end
    problem = problem or why
    if record and not (problem or record.is_retired) then
      table.insert(list, 1, record)
    end
  end
  return list, problem
end

---Whether a command means this agent's own runs. From the shell, with no session named, it means anyone's.
---@param agent moonlet.Agent
---@return any
function records.means_own(agent)
  local settings = moonlet.settings
  return moonlet.store.is_conversing or settings.continue or settings.resume or agent:prompt()
end

---The same as `list`, of the runs that a command of this agent's means.
---@param agent moonlet.Agent
---@return undo.Record[] records
---@return string? problem
function records.meant_by(agent)
  local list, problem = records.list()
  local means_own = records.means_own(agent)
  local function is_meant(record)
    if means_own then
      return record.session == agent.id
    end
    return not record.is_superseded
  end
  return lists.filter(list, is_meant), problem
end

---@param list undo.Record[]
---@param agent moonlet.Agent
---@return undo.Record[] records those of its session that are not undone
function records.standing(list, agent)
  return lists.filter(list, function(record)
    return record.session == agent.id and record.status ~= "undone"
  end)
end

---@param record undo.Record
---@return boolean
function records.is_only_open_one(record)
  return not lists.find(store.ids(), function(id)
    return id ~= record.id and (store.load(id) or {}).pending
  end)
end

---For one who holds the lock. A run that has changed files ends what its session's /redo could have brought back.
---@param record undo.Record
function records.tidy_after(record)
  for _, id in ipairs(store.load(record.id) and store.ids() or {}) do
    local earlier = id < record.id and store.load(id)
    if earlier and earlier.status == "undone" and earlier.version == store.VERSION then
      local is_own = earlier.session == record.session
      if is_own and not earlier.has_unused_backups then
        store.remove(earlier)
      elseif not (earlier.is_retired or earlier.is_superseded and not is_own) then
        earlier.is_superseded, earlier.is_retired = true, is_own or nil
        store.save(earlier)
      end
    end
  end
  if fs.stat(store.root() .. "/git") and records.is_only_open_one(record) then
    -- It held the snapshots of format 1.
    fs.remove(store.root() .. "/git", { recursive = true })
  end
  store.prune()
end

return records
