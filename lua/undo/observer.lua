-- Telling a run's changes from everyone else's, and writing them in its journal.
--
-- The files are looked at before and after each step. What changed in between is the step's, unless another moonlet
-- was at work too. What changed outside any step is never the run's. All that a later process needs in order to
-- finish this work is in the journal first.

local Attribution = require("undo.attribution")
local activity = require("undo.activity")
local lines = require("undo.lines")
local lists = require("std.lists")
local pace = require("undo.pace")
local snapshots = require("undo.snapshots")
local states = require("undo.states")
local store = require("undo.store")

local fs = moonlet.fs

---Of one look. What is created beyond that is left alone, so that moving a data set in takes no minutes.
local MAX_HASHED_BYTES = 1024 * 1024 * 1024
---File times may be this coarse, so only a file that was older when it was read can be told by its times.
local COARSEST_TICK = 2
local MAX_WATCHED = 1000

---A file that a tool has named. It is followed here and not by the snapshot, as it may be at any path.
---@class undo.Named
---@field state undo.State
---@field changed? number its time of change then, if that can be trusted

---@class undo.Observer
---@field record undo.Record
---@field journal string
---@field steps undo.Step[] those under way, the oldest first
---@field named table<string, undo.Named>
---@field others table<string, true> the paths that changed outside any step
---@field unclaimed table<string, number> for files that a command changed without naming them, when it did
---@field unclaimed_count integer
---@field snapshot? moonlet.Snapshot
---@field kill? undo.Kill
local Observer = {}
Observer.__index = Observer

---@param record undo.Record
---@return undo.Observer
function Observer.new(record)
  local journal = store.path(record, "journal.jsonl")
  return setmetatable({
    record = record,
    journal = journal,
    steps = {},
    named = {},
    others = {},
    unclaimed = {},
    unclaimed_count = 0,
  }, Observer)
end

---The observer of a killed run, as its journal has it.
---@param record undo.Record
---@return undo.Observer
function Observer.revive(record)
  local self = Observer.new(record)
  lines.each(self.journal, function(line)
    self.steps[#self.steps + 1] = line.step
    self.steps = line.closed and self:steps_but(line.closed) or self.steps
    if line.left == "anothers" then
      self.others[line.path] = true
    elseif line.seen or line.after and self.named[line.path] then
      self.named[line.path] = { state = line.seen or line.after }
    end
  end)
  return self
end

---@param id string
---@return undo.Step[]
function Observer:steps_but(id)
  return lists.filter(self.steps, function(step)
    return step.id ~= id
  end)
end

---@return undo.Step? step the oldest command that is under way
function Observer:command()
  return lists.find(self.steps, function(step)
    return step.root
  end)
end

---Backs a named file up as it is now. Raises on failure.
---@param path string
function Observer:back_up(path)
  local state = states.read(path)
  if state.kind == "file" then
    -- The hash is the copy's, since the file may be changing.
    state.backup = moonlet.random(8)
    assert(fs.copy(path, store.backup(self.record, state), { private = true }))
    state.hash = assert(fs.hash(store.backup(self.record, state)))
  end
  lines.append(self.journal, { path = path, seen = state }, state.kind == "file")
  self.named[path] = { state = state }
end

---@param path string
function Observer:note_as_anothers(path)
  self.others[path], self.unclaimed[path] = true, nil
  lines.append(self.journal, { path = path, left = "anothers" })
end

---Notes what was found while a step was under way.
---@param attribution undo.Attribution
---@param change undo.Change
---@param stat? moonlet.Stat
---@return boolean is_noted false if it is plainly someone else's
function Observer:note(attribution, change, stat)
  for _, step in ipairs(self.steps) do
    activity.add_change(step, change.path)
  end
  local whose = attribution:of(change.path, stat, self.others[change.path])
  if whose == "anothers" then
    self:note_as_anothers(change.path)
    return false
  end
  change.is_unsure = whose == "unsure" or nil
  lines.append(self.journal, change)
  self.unclaimed[change.path] = nil
  if
    stat
    and stat.kind == "file"
    and self.unclaimed_count < MAX_WATCHED
    and not attribution:is_claimed(change.path)
  then
    self.unclaimed[change.path], self.unclaimed_count = stat.modified, self.unclaimed_count + 1
  end
  return true
end

---For the end of the run. A file that has been written again since is likely one that some program keeps writing.
function Observer:note_restless()
  for path, modified in pairs(self.unclaimed) do
    local stat = fs.stat(path, { follow = false })
    if stat and stat.modified ~= modified then
      lines.append(self.journal, { path = path, is_restless = true })
    end
  end
end

---@param attribution undo.Attribution
function Observer:look_at_tree(attribution)
  local command, room = self:command(), MAX_HASHED_BYTES
  for former in self.snapshot:changes() do
    local path = former.path
    if former.was_ignored and command then
      lines.append(self.journal, { path = path, left = "moved_in" })
    elseif command and not self.named[path] then
      local after, stat = states.read(path, former.kind == "none" and room <= 0 and 0 or nil)
      room = room - (after.hash and stat and stat.size or 0)
      self:note(attribution, { path = path, before = snapshots.state_of(former), after = after }, stat)
    elseif not self.named[path] then
      self:note_as_anothers(path)
    end
    pace()
  end
end

---@param attribution undo.Attribution
---@param path string
function Observer:look_at_named(attribution, path)
  local named, time = self.named[path], moonlet.now()
  if named.changed and named.changed == (fs.stat(path, { follow = false }) or {}).changed then
    return
  end
  local now, stat = states.read(path)
  if states.same(now, named.state) then
    named.changed = stat and stat.changed < time - COARSEST_TICK and stat.changed or nil
    return
  end
  local is_in_step = self:command() or attribution:is_claimed(path)
  if is_in_step and self:note(attribution, { path = path, before = named.state, after = now }, stat) then
    self.named[path] = { state = now }
  else
    self:note_as_anothers(path)
    self.named[path] = { state = { kind = "opaque" } }
    pcall(self.back_up, self, path)
  end
end

---Notes what has changed since the last look. Raises on failure.
---@param paths? string[] without them, and while a command runs, everything is looked at
function Observer:look(paths)
  local attribution, wanted = Attribution.new(self.steps, self.named, self.kill), self.named
  if paths and not self:command() then
    wanted = {}
    for _, path in ipairs(paths) do
      wanted[path] = self.named[path]
    end
  elseif self.snapshot then
    self:look_at_tree(attribution)
  end
  for path in pairs(wanted) do
    self:look_at_named(attribution, path)
    pace()
  end
end

---While a command runs, the snapshot must hold the files as the journal has them.
function Observer:keep_snapshot()
  if self.snapshot and not self.snapshot:keep() then
    -- After a kill, an older one would make others' changes look like the run's.
    fs.remove(store.path(self.record, "snapshot"))
  end
end

---Makes sure that the files can be had again as they are before a step. Raises on failure.
---@param step undo.Step
---@param writes string[] what it names for certain
function Observer:prepare(step, writes)
  self:look(not step.root and writes or nil)
  for _, path in ipairs(writes) do
    -- The folders that are made for a file go with it.
    while not self.named[path] do
      self:back_up(path)
      table.insert(step.claims, path)
      path = not fs.stat(states.parent(path)) and states.parent(path) or path
    end
  end
  if step.root or self:command() then
    self:keep_snapshot()
  end
end

---@param step undo.Step
function Observer:open(step)
  lines.append(self.journal, { step = step })
  table.insert(self.steps, step)
  step.changed = {}
end

---Raises on failure.
---@param step undo.Step
function Observer:close(step)
  local _ <close> = moonlet.defer(function()
    self.steps = self:steps_but(step.id)
  end)
  self:look(not step.root and step.claims or nil)
  if self.steps[2] and self:command() then
    self:keep_snapshot()
  end
  lines.append(self.journal, { closed = step.id })
end

return Observer
