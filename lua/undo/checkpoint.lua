-- Recording one run's changes.
--
-- Each call that may change files is a step. A tool that names the files it writes has them backed up. Anything else
-- may change any file, so the first such call snapshots the repository.

local Observer = require("undo.observer")
local activity = require("undo.activity")
local lists = require("std.lists")
local records = require("undo.records")
local snapshots = require("undo.snapshots")
local store = require("undo.store")

local fs, paths = moonlet.fs, moonlet.paths

local PROMPT_BYTES = 60
local FIRST_BEAT = 0.03
---Stamps the moment when its input closes. After a kill, that tells the run's changes from later ones.
local WITNESS = [[trap : TERM; read -r _; : > "$0"]]

---@class undo.Covered
---@field step? undo.Step
---@field lock? moonlet.Lock
---@field heart? moonlet.Task

---@class undo.Checkpoint
---@field agent moonlet.Agent
---@field record undo.Record
---@field calls table<string, undo.Covered> those under way
---@field last? moonlet.Task the last piece of work in the queue
---@field observer? undo.Observer
---@field lock? moonlet.Lock
---@field witness? moonlet.Process
---@field snapshot_task? moonlet.Task
---@field has_job? boolean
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
    version = store.VERSION,
    status = "open",
    count = 0,
    files = 0,
    gaps = {},
    bytes = 0,
    pending = { root = paths.repo },
  }
  return setmetatable({ agent = agent, record = record, calls = {} }, Checkpoint)
end

---Subagents' calls take turns, and a call that is cancelled must not leave the journal half written.
---@param work fun()
---@return moonlet.Task task gives what `pcall` does
function Checkpoint:queue(work)
  local previous = self.last
  self.last = moonlet.spawn(function()
    if previous then
      previous:wait()
      previous = nil
    end
    return pcall(work)
  end, { detached = true })
  return self.last
end

function Checkpoint:open()
  local _ <close> = store.lock()
  -- What a killed run did must be known before this one adds to it.
  records.list()
  local record = self.record
  record.id = store.next_id()
  self.lock = assert(store.claim(record))
  assert(store.save(record))
  local argv = { "sh", "-c", WITNESS, store.path(record, "ended") }
  self.witness = moonlet.process({ argv = argv, cwd = "/", stdin = true, stderr = "null", detached = true })
  self.observer = Observer.new(record)
end

---It may take long in a large repository, so the end of the run does not wait for it.
function Checkpoint:take_snapshot()
  self.snapshot_task = moonlet.spawn(function()
    if not paths.repo then
      return nil, "this is not a git repository"
    end
    local _ <close> = store.lock()
    return snapshots.open(self.record, paths.repo, records.is_only_open_one(self.record))
  end)
  local snapshot, why = self.snapshot_task:wait()
  self.observer.snapshot = snapshot
  if not snapshot and next(self.calls) then
    records.note_no_snapshot(self.record, why)
  end
end

---@param call moonlet.Call
---@return string[] claims
---@return string? root if it may change other files too
local function reach_of(call)
  local access = call.access
  local claims = lists.slice(access.writes, 1, #access.writes)
  -- An MCP tool's paths are guessed from the names of its arguments.
  local is_unannounced = access.commands[1] or not claims[1] or call.name:find("^mcp__")
  for _, path in ipairs(access.writes) do
    is_unannounced = is_unannounced or (fs.stat(path) or {}).kind == "folder"
  end
  for _, line in ipairs(access.commands) do
    lists.extend(claims, require("permissions.api").files_written_by(line))
  end
  return claims, is_unannounced and (paths.repo or paths.workspace) or nil
end

---@param step undo.Step
---@return moonlet.Task
local function start_heart(step)
  return moonlet.spawn(function()
    local pause = FIRST_BEAT
    while true do
      moonlet.sleep(pause)
      activity.beat(step)
      pause = math.min(2 * pause, activity.LONGEST_BEAT)
    end
  end, { detached = true })
end

---@param call moonlet.Call
---@return string
local function key_of(call)
  return ("%s %s"):format(call.agent.id, call.id)
end

---Makes sure that what a call is about to change can be restored.
---@param call moonlet.Call
---@return boolean, string?
function Checkpoint:cover(call)
  -- A layer may run a call twice.
  self:release(call)
  ---@type undo.Covered
  local covered = {}
  self.calls[key_of(call)], self.has_job = covered, self.has_job or call.args.background
  return self
    :queue(function()
      if not self.observer then
        self:open()
      end
      covered.step, covered.lock = activity.begin(self.record.id, reach_of(call))
      self.observer:prepare(covered.step, call.access.writes)
      if covered.step.root and not self.snapshot_task and next(self.calls) then
        self:take_snapshot()
      end
      self.observer:open(covered.step)
      covered.heart = start_heart(covered.step)
    end)
    :wait()
end

---@param key string
---@return moonlet.Task?
function Checkpoint:release_by_key(key)
  local covered = self.calls[key]
  self.calls[key] = nil
  return covered
    and self:queue(function()
      local _ <close> = covered.lock
      if covered.heart then
        covered.heart:cancel()
        local is_closed, why = pcall(self.observer.close, self.observer, covered.step)
        if not is_closed then
          records.note_gap(self.record, "Some changes could not be recorded: " .. why)
        end
      end
      if covered.step then
        activity.finish(covered.step)
      end
    end)
end

---Notes what a call has changed.
---@param call moonlet.Call
---@return moonlet.Task? task nil if it was not covered
function Checkpoint:release(call)
  return self:release_by_key(key_of(call))
end

function Checkpoint:finish()
  local _ <close> = self.lock
  local _ <close> = self.witness
  local observer = self.observer
  if not observer then
    return
  elseif self.has_job then
    observer:look()
  end
  observer:note_restless()
  if observer.snapshot and observer.snapshot.is_partial then
    records.note_gap(self.record, "Some folders are not covered, as the repository has more files than fit.")
  end
  -- The memory is better spent on the list of changes.
  self.observer, observer.snapshot, self.snapshot_task = nil, nil, nil
  collectgarbage("step")
  records.settle(self.record, self.has_job)
  local _ <close> = store.lock()
  records.tidy_after(self.record)
end

---For the end of the run. A cancelled run can't wait, so the work is a task that holds back its `done`.
function Checkpoint:finish_before_done()
  for key in pairs(self.calls) do
    self:release_by_key(key)
  end
  if self.snapshot_task then
    self.snapshot_task:cancel()
  end
  local task = self:queue(function()
    self:finish()
  end)
  local layer
  layer = moonlet.on("show", function(event, proceed)
    if event.type == "done" and event.agent == self.agent then
      layer.remove()
      local is_finished, problem = task:wait()
      if not is_finished then
        warn("this run's checkpoint is unfinished: ", problem)
      end
    end
    return proceed(event)
  end, { order = "outermost" })
end

return Checkpoint
