-- One changed file: whether it may be shown, how its lines differ, and a mark that tells if it changes again.

local files = require("panel.files")

local fs, MAX_BYTES = moonlet.fs, files.MAX_TEXT_BYTES

---What a file is compared with.
---@class panel.Base
---@field kind "file"|"link"|"submodule"
---@field id string differs if the content does
---@field mode? integer
---@field filter? string the name of a program that git would pass the content through
---@field read fun(limit: integer): string? gives nothing if it is over the limit, and raises on failure

---@class panel.Change
---@field path string from the workspace, unless it is outside
---@field status "added"|"modified"|"deleted"|"renamed"|"untracked"
---@field from? string
---@field added? integer
---@field removed? integer
---@field binary? boolean
---@field shared? boolean some of it may not be the agent's work
---@field base? panel.Base nil for a new file

---@class panel.Listing
---@field changes panel.Change[]
---@field omitted integer
---@field branch? string
---@field prompt? string
---@field notes? string[]

local changed = {}

---@param name string
---@return string
function changed.absolute(name)
  return name:find("^/") and name or moonlet.paths.workspace:gsub("/$", "") .. "/" .. name
end

---A link is shown as a link, but one that stands for a folder of the path must not be followed.
---@param change panel.Change
---@param objection_to fun(path: string): string?
---@return boolean
function changed.may_show(change, objection_to)
  for _, name in ipairs({ change.path, change.from }) do
    local path = changed.absolute(name)
    local folder = path:match("^(.+)/") or "/"
    if not utf8.len(name) or fs.resolve(folder) ~= folder or objection_to(path) then
      return false
    end
  end
  return true
end

---@param change panel.Change
---@return string version which differs once either side does
function changed.version(change)
  local base = change.base or {}
  local parts = { change.path, change.from or "", base.id or "", base.kind or "" }
  for _, name in ipairs({ change.path, change.from }) do
    local path = changed.absolute(name)
    local now = fs.stat(path, { follow = false })
    if now and now.kind ~= "folder" then
      local content = now.target or now.kind == "file" and now.size <= MAX_BYTES and fs.hash(path)
      table.insert(
        parts,
        ("%s %s %o %d %s"):format(name, now.kind, now.mode, now.size, content or now.changed)
      )
    end
  end
  return moonlet.hash(table.concat(parts, "\0")):sub(1, 16)
end

---@param line string
---@return string? line with its bytes spelled out, unless it is UTF-8 or that would disguise a secret
local function spelled_out(line)
  -- As the page would get it, and as a secret in it is known.
  local readable = moonlet.text.clip(line, 3 * #line)
  if readable ~= line and moonlet.text.masked(readable) == readable then
    return (line:gsub("[\x80-\xFF]", function(byte)
      return ("\\x%02X"):format(byte:byte())
    end))
  end
end

---Bytes that are not UTF-8 would all be shown as one character, and a change among them as none.
---@param text? string
---@return string?
local function legible(text)
  if not text or text:find("\0", 1, true) then
    return text
  end
  text = require("std.encoding").of_file(text)
  return utf8.len(text) and text or (text:gsub("[^\n]+", spelled_out))
end

---@param change panel.Change
---@return string? before nil if it is over the limit
---@return string? after likewise, or if it can't be read
local function sides_of(change)
  local base, path = change.base, changed.absolute(change.path)
  local before = (not base or base.kind == "submodule") and "" or base and base.read(MAX_BYTES)
  local now = change.status ~= "deleted" and fs.stat(path, { follow = false }) or {}
  if now.kind ~= "file" then
    return legible(before), now.target or ""
  end
  return legible(before), legible(now.size <= MAX_BYTES and fs.read(path, { limit = MAX_BYTES }) or nil)
end

---@param before? string
---@param after? string
---@return boolean
local function is_binary(before, after)
  return ((before or ""):find("\0", 1, true) or (after or ""):find("\0", 1, true)) ~= nil
end

---Fills in `added` and `removed`, or `binary`. Raises if the base can't be read.
---@param change panel.Change
---@return integer bytes that were read for it
function changed.count(change)
  local before, after = sides_of(change)
  change.binary = is_binary(before, after) or nil
  if before and after and not change.binary then
    local diff = moonlet.text.diff(before, after)
    change.added, change.removed = select(2, diff:gsub("\n%+", "")), select(2, diff:gsub("\n%-", ""))
  end
  return #(before or "") + #(after or "")
end

---Both sides are masked whole and compared here, since a hunk of git's could hold a part of a secret.
---@param change panel.Change
---@return { diff: string, note?: string }
function changed.diff(change)
  local before, after = sides_of(change)
  if change.binary or is_binary(before, after) then
    return { diff = "", note = "This is a binary file." }
  elseif not (before and after) then
    return { diff = "", note = "This file is over the limit of 1 MiB for a diff, or can't be read." }
  end
  local sides = {}
  for index, text in ipairs({ before, after }) do
    require("secrets.api").learn_file(changed.absolute(index == 1 and change.from or change.path), text)
    -- Git may convert line ends as it checks a file out.
    sides[index] = text:gsub("\r\n", "\n")
  end
  local diff = moonlet.text.diff(moonlet.text.masked(sides[1]), moonlet.text.masked(sides[2]))
  local note = "No line differs: what changed is a name, a mode, line ends, a secret or a submodule."
  return { diff = diff, note = diff == "" and note or nil }
end

return changed
