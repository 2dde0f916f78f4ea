-- Which files a run has changed, and by how many lines.

local lists = require("std.lists")

local fs = moonlet.fs

---Lines are counted in memory: in a file up to this size, and from copies up to this total.
local MAX_FILE_BYTES, MAX_COPIED_BYTES = 1024 * 1024, 4 * 1024 * 1024
---Each takes a process.
local MAX_BLOBS_READ = 200

---@class receipt.Before
---@field stamp string empty if there was no file
---@field content? string
---@field blob? string git's id for the content
---@field is_unsure? boolean a command may have changed it before this was noted
---@field reported? { added: integer, removed: integer } by the tools that changed it

---@alias receipt.Change { path: string, added: integer|userdata, removed: integer|userdata }

---@class receipt.Changes
---@field before table<string, receipt.Before> by absolute path
---@field copied_bytes integer
---@field listing? receipt.Listing from before the first command
---@field unseen_calls integer commands whose changes can't be told
local Changes = {}
Changes.__index = Changes

---@return receipt.Changes
function Changes.new()
  return setmetatable({ before = {}, copied_bytes = 0, unseen_calls = 0 }, Changes)
end

---@param path string
---@return string stamp
---@return moonlet.Stat?
local function stamp_of(path)
  local stat = fs.stat(path, { follow = false })
  if not stat or stat.kind == "folder" then
    return ""
  end
  return ("%d %.6f"):format(stat.size, stat.changed), stat
end

---@param path string
---@param stat? moonlet.Stat
---@param limit integer
---@return string? content nil if it is longer
local function content_of(path, stat, limit)
  if not stat or stat.kind ~= "file" then
    return stat and stat.target or ""
  end
  return stat.size <= math.min(limit, MAX_FILE_BYTES) and fs.read(path) or nil
end

---Notes how a file is, unless that is known from earlier.
---@param path string
function Changes:remember(path)
  if not self.before[path] then
    local stamp, stat = stamp_of(path)
    local content = content_of(path, stat, MAX_COPIED_BYTES - self.copied_bytes)
    self.copied_bytes = self.copied_bytes + #(content or "")
    self.before[path] = { stamp = stamp, content = content }
  end
end

---Adds the files that commands have changed. Each was as the listing's commit has it, or was not there.
function Changes:catch_up()
  local listing = require("receipt.listing")
  local now = listing.take(self.listing)
  local fresh = lists.filter(now and now.paths or {}, function(path)
    return not self.before[path] or self.before[path].is_unsure
  end)
  local blobs = listing.blobs(self.listing.commit, fresh)
  for _, path in ipairs(fresh) do
    self.before[path] = blobs[path] and { stamp = "committed", blob = blobs[path] }
      or { stamp = "", content = "" }
  end
end

---Before a call that names the files which it writes.
---@param paths string[]
function Changes:expect_writes(paths)
  for _, path in ipairs(paths) do
    if not self.before[path] then
      self:remember(path)
      -- A command may have been there first. If the listing has the file, the commit knows better.
      self.before[path].is_unsure = self.listing ~= nil
    end
  end
end

---Before a call that may change any file.
function Changes:expect_anything()
  if not self.listing and self.unseen_calls == 0 then
    self.listing = require("receipt.listing").take()
    for _, path in ipairs(self.listing and self.listing.paths or {}) do
      self:remember(path)
    end
  end
  self.unseen_calls = self.unseen_calls + (self.listing and 0 or 1)
end

---@param details any of a writer's result
function Changes:note_report(details)
  for _, file in ipairs(type(details) == "table" and (details.files or { details }) or {}) do
    local before = type(file) == "table"
      and type(file.path) == "string"
      and self.before[fs.resolve(file.path)]
    if before and math.type(file.added) and math.type(file.removed) then
      local sum = before.reported or { added = 0, removed = 0 }
      before.reported = { added = sum.added + file.added, removed = sum.removed + file.removed }
    end
  end
end

---Calls `visit` for each file that differs, in path order.
---@param visit fun(path: string, before: receipt.Before, content: string?, stamp: string)
function Changes:each(visit)
  if self.listing then
    self:catch_up()
  end
  local paths = {}
  for path in pairs(self.before) do
    table.insert(paths, path)
  end
  table.sort(paths)
  for _, path in ipairs(paths) do
    local before, stamp, stat = self.before[path], stamp_of(path)
    local content = stamp ~= before.stamp and content_of(path, stat, MAX_FILE_BYTES) or nil
    local is_same = content and content == before.content and (stamp == "") == (before.stamp == "")
    if stamp ~= before.stamp and not is_same then
      visit(path, before, content, stamp)
    end
  end
end

---@param counts? fun(path: string, content: string?): boolean which files matter; by default all
---@return string mark the same as long as they stay as they are, and empty if none has changed
function Changes:fingerprint(counts)
  local parts = {}
  self:each(function(path, _, content, stamp)
    if not counts or counts(path, content) then
      table.insert(parts, path .. (content and stamp ~= "" and moonlet.hash(content) or stamp))
    end
  end)
  return parts[1] and moonlet.hash(table.concat(parts, "\0")) or ""
end

---@param path string
---@return string
local function relative(path)
  local folder, steps = moonlet.paths.workspace:gsub("/$", ""), ""
  while path:sub(1, #folder + 1) ~= folder .. "/" do
    folder, steps = folder:match("^(.*)/"), steps .. "../"
  end
  return steps .. path:sub(#folder + 2)
end

---@param old string
---@param new string
---@return { added: integer, removed: integer }
local function count_lines(old, new)
  local is_binary = old:find("\0", 1, true) or new:find("\0", 1, true)
  local diff = is_binary and "" or moonlet.text.diff(old, new)
  return { added = select(2, diff:gsub("\n%+", "")), removed = select(2, diff:gsub("\n%-", "")) }
end

---@return receipt.Change[] changes with null for lines that could not be counted
function Changes:list()
  local list, blobs_read = {}, 0
  self:each(function(path, before, content, stamp)
    local old = before.content
    if before.blob and content and blobs_read < MAX_BLOBS_READ then
      blobs_read = blobs_read + 1
      old = require("receipt.listing").read_blob(before.blob, MAX_FILE_BYTES)
      -- Git may store LF for a file that has CRLF.
      local converted = old and not old:find("\r") and content:find("\r\n") and old:gsub("\n", "\r\n")
      old = converted ~= content and converted or old
    end
    if not (before.blob and old and old == content and stamp ~= "") then
      local counts = old and content and count_lines(old, content) or before.reported or {}
      local null = moonlet.json.null
      table.insert(
        list,
        { path = relative(path), added = counts.added or null, removed = counts.removed or null }
      )
    end
  end)
  return list
end

return Changes
