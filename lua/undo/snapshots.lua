-- Snapshots of the repository, for changes that no tool announces, and getting old content out of them.

local announce = require("undo.announce")
local pace = require("undo.pace")
local states = require("undo.states")
local store = require("undo.store")

local fs = moonlet.fs

local MAX_COPIED_BYTES = 256 * 1024 * 1024
---Their ids fit in what a stream queues without waiting.
local BLOBS_AT_ONCE = 2000
local CHUNK_BYTES = 128 * 1024
local PATIENCE = 60
local SHA1_DIGITS = 40
---The limits keep git within a small machine's memory.
local GIT_CONFIG = [[
[core]
repositoryformatversion = 1
bigFileThreshold = 1m
deltaBaseCacheLimit = 4m
[extensions]
objectformat = %s
]]

local snapshots = {}

---@return string
local function cache()
  return store.root() .. "/cache"
end

---Takes the run's snapshot, or goes on from the one that it took before it was killed.
---@param record undo.Record
---@param root string
---@param is_alone? boolean no other run is open in this workspace
---@return moonlet.Snapshot?, string?
function snapshots.open(record, root, is_alone)
  return fs.snapshot(root, {
    cache = cache(),
    file = store.path(record, "snapshot"),
    hidden = { moonlet.paths.state, moonlet.paths.outputs, announce.base() },
    file_limit = states.MAX_FILE_BYTES,
    total_limit = MAX_COPIED_BYTES,
    tidy = is_alone,
  })
end

---How a path was. What only git holds has a `blob`, `objects` and `size` in place of a hash.
---@param former moonlet.FormerFile
---@return undo.State|table
function snapshots.state_of(former)
  local state = { kind = "file", mode = former.mode, inode = former.inode }
  if former.blob then
    state.blob, state.objects, state.size = former.blob, former.objects, former.size
    return state
  elseif former.copy then
    state.hash = (fs.stat(former.copy) or {}).size == former.size and fs.hash(former.copy)
    state.copy = former.copy
    return state.hash and state or { kind = "opaque" }
  elseif former.kind == "none" or former.kind == "folder" or former.target then
    return { kind = former.kind, target = former.target }
  end
  return { kind = "opaque" }
end

---Git reads the objects through a folder of our own, so that it never sees the repository's settings.
---@param objects string
---@param format string
---@return moonlet.Process?
local function start_git(objects, format)
  local folder = ("%s/%s"):format(cache(), format)
  local skeleton = { HEAD = "ref: refs/heads/none\n", config = GIT_CONFIG:format(format), ["refs/none"] = "" }
  for name, content in pairs(skeleton) do
    if fs.read(folder .. "/" .. name) ~= content then
      fs.write(folder .. "/" .. name, content, { private = true })
    end
  end
  local env = { PATH = os.getenv("PATH"), GIT_DIR = folder, GIT_OBJECT_DIRECTORY = objects }
  env.GIT_CONFIG_NOSYSTEM, env.GIT_NO_REPLACE_OBJECTS = "1", "1"
  local argv = { "git", "cat-file", "--batch" }
  return (
    moonlet.process({ argv = argv, cwd = folder, env = env, clear_env = true, stdin = true, stderr = "null" })
  )
end

---Saves the next blob of git's output. One that is cut short is found out by its size.
---@param git moonlet.Process
---@param path string
---@return boolean can_go_on
local function receive(git, path)
  local heading = git:read("line", PATIENCE)
  local rest = math.tointeger(tonumber((heading or ""):match("^%x+ %a+ (%d+)$")))
  if not rest then
    return heading ~= nil
  end
  fs.remove(path)
  repeat
    local chunk = rest > 0 and git:read(math.min(rest, CHUNK_BYTES), PATIENCE) or ""
    fs.write(path, chunk, { append = true, private = true })
    rest = rest - #chunk
  until rest == 0 or chunk == ""
  return rest == 0 and git:read("line", PATIENCE) ~= nil
end

---Copies blobs into a checkpoint, each under its id. One that git can't give costs no other.
---@param record undo.Record
---@param objects string
---@param ids string[]
function snapshots.fetch(record, objects, ids)
  local done = 0
  while done < #ids do
    local git <close> = start_git(objects, #ids[1] == SHA1_DIGITS and "sha1" or "sha256")
    if not git then
      return
    end
    local last = math.min(done + BLOBS_AT_ONCE, #ids)
    git:write(table.concat(ids, "\n", done + 1, last) .. "\n")
    git:shutdown()
    repeat
      done = done + 1
      pace()
    until not receive(git, store.path(record, ids[done])) or done == last
  end
end

---Makes a state from `state_of` rest on the checkpoint alone. Its blob must have been fetched.
---@param record undo.Record
---@param state undo.State|table
---@return undo.State
function snapshots.adopt(record, state)
  local backup = store.path(record, state.blob or state.hash)
  local adopted =
    { kind = "file", mode = state.mode, inode = state.inode, hash = state.hash, backup = state.blob }
  if state.blob then
    -- The sizes differ if git converted the file by a rule that is no longer there.
    adopted.hash = (fs.stat(backup) or {}).size == state.size and fs.hash(backup)
    return adopted.hash and adopted or { kind = "opaque", is_in_git = true }
  elseif not state.copy then
    return state
  end
  local is_there = fs.stat(backup)
    or fs.link(backup, state.copy, { hard = true })
    or fs.copy(state.copy, backup, { private = true })
  return is_there and adopted or { kind = "opaque" }
end

return snapshots
