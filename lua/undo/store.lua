-- Where checkpoints are kept: a folder each, with a record and the backups that it names.

local announce = require("undo.announce")

local fs = moonlet.fs

local VERSION = 1
local MAX_RECORDS = 50
local MAX_BYTES = 512 * 1024 * 1024
local MAX_AGE = 30 * 24 * 3600

---@class undo.Change
---@field path string
---@field before undo.State
---@field after undo.State

---@class undo.Record
---@field version integer
---@field id string the name of its folder; later ones sort later
---@field session string
---@field seq integer the session's last message before the first change
---@field prompt string its first words
---@field status "open"|"done"|"partial"|"undone"
---@field changes undo.Change[] in path order
---@field gaps string[] what is not covered, as sentences
---@field bytes integer of its backups
---@field pending? undo.Pending while it is open

local store = {}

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

---A file's name is any bytes, and JSON holds only Unicode.
---@param text string
---@return string
local function escape(text)
  return (
    text:gsub(utf8.len(text) and "%%" or "[%%\128-\255]", function(byte)
      return ("%%%02X"):format(byte:byte())
    end)
  )
end

local unescape = moonlet.text.from_percent

---@param value any
---@param convert fun(text: string): string
---@return any
local function map_strings(value, convert)
  if type(value) ~= "table" then
    return type(value) == "string" and convert(value) or value
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[map_strings(key, convert)] = map_strings(item, convert)
  end
  return copy
end

---@param record undo.Record
---@return true?, string?
function store.save(record)
  record.version = VERSION
  local text = moonlet.json.encode(map_strings(record, escape))
  return fs.write(store.path(record, "record.json"), text, { private = true })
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
  local record = moonlet.json.decode(fs.read(path) or "")
  if type(record) ~= "table" or record.version ~= VERSION or type(record.changes) ~= "table" then
    return nil, path .. " is damaged or from a newer moonlet; delete its folder to pass over that run"
  end
  return map_strings(record, unescape)
end

---@param record { id: string }
function store.remove(record)
  fs.remove(store.path(record), { recursive = true })
end

---Keeps a file's content under its hash.
---@param record undo.Record
---@param content string
---@param is_spare? boolean there is another copy, so that it need not be synced to the disk
---@return string? hash
---@return string? why
function store.keep(record, content, is_spare)
  local hash = moonlet.hash(content)
  local path = store.path(record, hash)
  if fs.read(path) == content then
    return hash
  end
  local kept, why = fs.write(path, content, { private = true, append = is_spare and not fs.stat(path) })
  record.bytes = record.bytes + #content
  return kept and hash, why
end

---@param record undo.Record
---@param hash string
---@return string? content nil if it is missing or damaged
function store.fetch(record, hash)
  local content = fs.read(store.path(record, hash))
  return content and moonlet.hash(content) == hash and content or nil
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

---Applies the caps. The newest checkpoint stays, whatever its size.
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
end

return store
