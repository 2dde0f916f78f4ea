-- Where checkpoints are kept: a folder each, with a record, a list of changes, and the backups that those name.

local announce = require("undo.announce")
local lines = require("undo.lines")
local pace = require("undo.pace")

local fs = moonlet.fs

local VERSION = 2
local MAX_RECORDS = 50
local MAX_BYTES = 512 * 1024 * 1024
local MAX_AGE = 30 * 24 * 3600
local LOCK_SECONDS = 120
local CHANGES = "recorded.jsonl"

---@class undo.Change
---@field path string
---@field before undo.State
---@field after undo.State
---@field is_unsure? boolean it may be someone else's

---@class undo.Record
---@field version integer
---@field id string the name of its folder; later ones sort later
---@field session string
---@field seq integer the session's last message before the first change
---@field prompt string its first words
---@field status "open"|"done"|"partial"|"undone"
---@field is_superseded? boolean it was undone, and another session has changed files since
---@field has_unused_backups? boolean /undo passes over some of its changes, or has done so
---@field is_retired? boolean no command means it any more, and it stays only for those backups
---@field count integer of its changes
---@field files integer how many of those are the run's own, and not to folders
---@field gaps string[] what is not covered, as sentences
---@field bytes integer of its backups
---@field pending? table while it is open

local store = { VERSION = VERSION }

---This workspace's part.
---@return string
function store.root()
  return announce.base() .. "/" .. moonlet.hash(moonlet.paths.workspace):sub(1, 16)
end

---@param record { id: string }
---@param name? string
---@return string
function store.path(record, name)
  return ("%s/runs/%s/%s"):format(store.root(), record.id, name or "")
end

---@param record { id: string }
---@param state undo.State a file's
---@return string path
function store.backup(record, state)
  return store.path(record, state.backup or state.hash)
end

---Keeps other processes from this workspace's checkpoints and cache. Raises on failure.
---@return moonlet.Lock
function store.lock()
  local lock, why = fs.lock(store.root() .. "/lock", { timeout = LOCK_SECONDS })
  return lock
    or error(why == "timeout" and "another moonlet is busy with this workspace's checkpoints" or why, 0)
end

---A run holds this for as long as it is under way.
---@param record { id: string }
---@return moonlet.Lock?, string?
function store.claim(record)
  return fs.lock(store.path(record, "lock"), { timeout = 0 })
end

---@param record undo.Record
---@return true?, string?
function store.save(record)
  return fs.write(store.path(record, "record.json"), lines.encode(record), { private = true })
end

---Raises on failure.
---@param record undo.Record is saved too
---@param texts string[] its changes in path order, each from `lines.encode`
function store.save_changes(record, texts)
  lines.write(store.path(record, CHANGES), texts)
  record.version, record.count = VERSION, #texts
  assert(store.save(record))
end

---Each is left encoded, as there may be tens of thousands. Raises if some are missing.
---@param record undo.Record
---@return string[] texts
function store.changes(record)
  local texts, path = {}, store.path(record, CHANGES)
  lines.each(path, function(change, text)
    texts[#texts + 1] = change.path and change.before and change.after and text or nil
  end)
  if #texts ~= record.count then
    error(path .. " is damaged; /undo skip passes over that run", 0)
  end
  return texts
end

---Each file's first `before` and last `after`.
---@param records undo.Record[] oldest first
---@return string[] paths sorted
---@return table<string, string> changes by path, encoded, with the number of the record that has the backup
function store.join(records)
  local paths, changes = {}, {}
  for number, record in ipairs(records) do
    for _, text in ipairs(store.changes(record)) do
      local change = assert(lines.decode(text))
      local first = changes[change.path] and lines.decode(changes[change.path])
      paths[#paths + 1] = not first and change.path or nil
      change.before, change.number = (first or change).before, first and first.number or number
      changes[change.path] = lines.encode(change)
      pace()
    end
  end
  table.sort(paths)
  return paths, changes
end

---@return string[] ids oldest first
function store.ids()
  return fs.list(store.root() .. "/runs") or {}
end

---An id that sorts last even if the clock was set back.
---@return string
function store.next_id()
  local ids = store.ids()
  local latest = math.tointeger(tonumber((ids[#ids] or ""):match("^%d+") or "")) or 0
  return ("%015d-%s"):format(math.max(math.floor(moonlet.now() * 1000), latest + 1), moonlet.random(2))
end

---@param id string
---@return undo.Record? record
---@return string? why nil if it was never written
function store.load(id)
  local path = store.path({ id = id }, "record.json")
  if not fs.stat(path) then
    return nil
  end
  local record = lines.decode(fs.read(path) or "") or {}
  local is_known = record.version == VERSION and record.count or record.version == 1 and record.changes
  if not (is_known and record.id == id) then
    return nil, path .. " is damaged or from a newer moonlet; delete its folder to pass over that run"
  end
  return record
end

---@param record { id: string }
function store.remove(record)
  fs.remove(store.path(record), { recursive = true })
end

---@param path string
---@return boolean
local function is_expired(path)
  local stat = fs.stat(path)
  return stat ~= nil and moonlet.now() - stat.modified > MAX_AGE
end

---@param folder string
---@param sign string the path, below each of its entries, whose age counts
local function remove_expired(folder, sign)
  for _, name in ipairs(fs.list(folder) or {}) do
    if is_expired(folder .. "/" .. name .. sign) then
      fs.remove(folder .. "/" .. name, { recursive = true })
    end
  end
end

---Applies the caps, for one who holds the lock. The newest checkpoint stays, whatever its size.
function store.prune()
  local ids, bytes = store.ids(), 0
  for index = #ids, 1, -1 do
    local folder = { id = ids[index] }
    local record = store.load(folder.id)
    bytes = bytes + (record and record.bytes or 0)
    local is_surplus = index < #ids and (#ids - index >= MAX_RECORDS or bytes > MAX_BYTES)
    if (is_surplus and not (record and record.pending)) or is_expired(store.path(folder)) then
      store.remove(folder)
    end
  end
  remove_expired(announce.base(), "/runs")
  remove_expired(announce.base() .. "/news", "")
  remove_expired(announce.base() .. "/activity", "")
end

return store
