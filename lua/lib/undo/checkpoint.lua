-- Recording one run's changes.
--
-- A tool that names the files it writes has them backed up. Anything else may change any file, so the first
-- such call snapshots the repository. When the run ends, both become one list of changes.

local child = require("child")
local states = require("undo.states")
local store = require("undo.store")

local fs = moonlet.fs

local PROMPT_BYTES = 60
---Stamps the moment when its input closes. After a kill, that tells the run's changes from later ones.
local WITNESS = [[trap : TERM; read -r _; : > "$0"]]

---What is known while a run is under way.
---@class undo.Pending
---@field early table<string, undo.State> backups from before the snapshot
---@field late table<string, undo.State> and from after it
---@field snapshot? undo.Snapshot
---@field witness? integer its process id

---@class undo.Checkpoint
---@field agent moonlet.Agent
---@field record undo.Record
---@field turn moonlet.Channel subagents' calls take turns
---@field witness? moonlet.Process
---@field has_tried_snapshot? boolean
local Checkpoint = {}
Checkpoint.__index = Checkpoint

---@param record undo.Record
---@param why string
local function note_no_snapshot(record, why)
  table.insert(
    record.gaps,
    ("Only the file tools' changes are covered, not those of shell commands: %s."):format(why)
  )
end

---@param record undo.Record
---@return table<string, undo.State>
local function states_before(record)
  local pending = assert(record.pending)
  local before = pending.late
  if pending.snapshot then
    local compared, why = pcall(require("undo.tree").compare, record, pending.snapshot, before)
    if not compared then
      note_no_snapshot(record, why --[[@as string]])
      warn("/undo will not cover this run's shell commands: ", why)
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
local function settle(record, ended)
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
function Checkpoint.records()
  local records, problem = {}, nil
  for _, id in ipairs(store.ids()) do
    local record, why = store.load(id)
    local ended = record and record.pending and end_of(record)
    if record and ended then
      settle(record, ended)
      record = store.load(id)
    elseif why then
      records, problem = {}, why
    end
    records[#records + 1] = record
  end
  return records, problem
end

---@param agent moonlet.Agent
---@param prompt? string
---@return undo.Checkpoint
function Checkpoint.new(agent, prompt)
  local last = agent:entries({ last = 1, brief = true })[1]
  local record = {
    session = agent.id,
    seq = last and last.seq or 0,
    prompt = moonlet.text.clip(moonlet.text.masked(prompt or ""):match("^%s*([^\n]*)"), PROMPT_BYTES),
    status = "open",
    changes = {},
    gaps = {},
    bytes = 0,
    pending = { early = {}, late = {} },
  }
  local turn = moonlet.channel()
  turn:send(true)
  return setmetatable({ agent = agent, record = record, turn = turn }, Checkpoint)
end

function Checkpoint:open()
  local is_alone = true
  for _, record in ipairs(Checkpoint.records()) do
    is_alone = is_alone and not record.pending
  end
  if is_alone and moonlet.paths.repo then
    require("undo.tree").trim()
  end
  self.record.id = store.next_id()
  assert(fs.mkdir(store.path(self.record), { private = true }))
  local argv = { "sh", "-c", WITNESS, store.path(self.record, "ended") }
  self.witness = moonlet.process({ argv = argv, stdin = true, stderr = "null", detached = true })
  self.record.pending.witness = self.witness and self.witness.pid
end

function Checkpoint:snapshot()
  ---@type boolean, undo.Snapshot|string
  local taken, snapshot = false, "this is not a git repository"
  if moonlet.paths.repo then
    taken, snapshot = pcall(require("undo.tree").snapshot, moonlet.paths.repo)
  end
  if taken then
    self.record.pending.snapshot = snapshot --[[@as undo.Snapshot]]
  else
    note_no_snapshot(self.record, snapshot --[[@as string]])
    if moonlet.paths.repo then
      warn("/undo will not cover this run's shell commands: ", snapshot)
    end
  end
  self.has_tried_snapshot = true
end

---@param path string
---@return boolean is_new
function Checkpoint:back_up(path)
  local pending = assert(self.record.pending)
  if pending.early[path] or pending.late[path] then
    return false
  end
  local state, content = states.read(path)
  if content then
    assert(store.keep(self.record, content))
  elseif state.kind == "none" and not fs.stat(states.parent(path)) then
    self:back_up(states.parent(path))
  end
  (pending.snapshot and pending.late or pending.early)[path] = state
  return true
end

---Makes sure that what a call is about to change can be restored.
---@param call moonlet.Call
---@return boolean, string?
function Checkpoint:cover(call)
  local access = call.access
  -- An MCP tool's paths are guessed from the names of its arguments.
  local is_unannounced = access.commands[1] or not access.writes[1] or call.name:find("^mcp__")
  self.turn:receive()
  local _ <close> = moonlet.defer(function()
    self.turn:send(true)
  end)
  return pcall(function()
    local is_dirty = not self.record.version
    if not self.record.id then
      self:open()
    end
    for _, path in ipairs(access.writes) do
      is_dirty = self:back_up(path) or is_dirty
      is_unannounced = is_unannounced or (fs.stat(path) or {}).kind == "folder"
    end
    if is_unannounced and not self.has_tried_snapshot then
      self:snapshot()
      is_dirty = true
    end
    if is_dirty then
      assert(store.save(self.record))
    end
  end)
end

---For the end of the run. A cancelled run can't wait, so the work is a task that holds back its `done`.
function Checkpoint:finish_before_done()
  local task = moonlet.spawn(function()
    local _ <close> = self.witness
    if self.record.id then
      settle(self.record)
      store.prune()
    end
  end, { detached = true })
  local layer
  layer = moonlet.on("show", function(event, proceed)
    if event.type == "done" and event.agent == self.agent then
      layer.remove()
      local _, problem = task:wait()
      if problem then
        warn("this run's checkpoint is unfinished: ", problem)
      end
    end
    return proceed(event)
  end, { order = math.huge })
end

return Checkpoint
