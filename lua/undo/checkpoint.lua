-- Recording one run's changes.
--
-- A tool that names the files it writes has them backed up. Anything else may change any file, so the first
-- such call snapshots the repository. When the run ends, both become one list of changes.

local records = require("undo.records")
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
  for _, record in ipairs(records.list()) do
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
    records.note_no_snapshot(self.record, snapshot --[[@as string]])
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
      records.settle(self.record)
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
  end, { order = "outermost" })
end

return Checkpoint
