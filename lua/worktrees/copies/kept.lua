-- The attempts that stay when none has won, and what /worktrees does with one. Each method raises on failure.

local Change = require("worktrees.copies.change")
local Store = require("worktrees.copies.store")
local exact_path = require("worktrees.exact_path")
local folders = require("worktrees.copies.folders")
local lists = require("std.lists")
local must = require("worktrees.must")

local fs, json = moonlet.fs, moonlet.json

local VERSION = 1

---@alias worktrees.KeptAttempt { name: string, tree: string, summary: string }
---@alias worktrees.KeptRecord { version: integer, workspace: string, root: string, base: string, attempts: worktrees.KeptAttempt[] }

---@class worktrees.Kept: worktrees.Entry
---@field folder string
---@field record worktrees.KeptRecord
---@field attempt worktrees.KeptAttempt
local Kept = {}
Kept.__index = Kept

---@param folder string
---@return worktrees.KeptRecord? record if its attempts were made in this workspace
local function record_in(folder)
  local record = json.decode(fs.read(folder .. "/kept.json") or "")
  local is_ours = type(record) == "table"
    and record.version == VERSION
    and record.workspace == exact_path.encode(moonlet.paths.workspace)
  return is_ours and record or nil
end

---@param folder string
---@param record worktrees.KeptRecord
local function write(folder, record)
  must(fs.write(folder .. "/kept.json", json.encode(record) .. "\n", { private = true }))
end

---@param copies worktrees.Copies
---@param attempts worktrees.KeptAttempt[]
function Kept.save(copies, attempts)
  folders.sweep(function(folder)
    return record_in(folder) ~= nil
  end)
  -- A moonlet that the user starts in one must not have this one's trust.
  require("worktrees.origin")(copies.folder, copies.root)
  local workspace, root = exact_path.encode(moonlet.paths.workspace), exact_path.encode(copies.root)
  write(
    copies.folder,
    { version = VERSION, workspace = workspace, root = root, base = copies.base, attempts = attempts }
  )
end

---@return worktrees.Kept[]
function Kept.all()
  local found = {}
  for _, folder in ipairs(folders.all()) do
    local record = record_in(folder)
    for _, attempt in ipairs(record and record.attempts or {}) do
      local fields = { name = attempt.name, path = folder .. "/" .. attempt.name, folder = folder }
      fields.record, fields.attempt = record, attempt
      table.insert(found, setmetatable(fields, Kept))
    end
  end
  return found
end

---@return worktrees.Change
function Kept:change()
  local store, tree = Store.at(self.folder), self.attempt.tree
  return Change.between(store, exact_path.decode(self.record.root), self.record.base, tree)
end

---@return string
function Kept:summary()
  return self.attempt.summary
end

---@return string?
function Kept:unmerged()
  return self.attempt.tree ~= self.record.base and "changes that were not applied" or nil
end

---@return string
function Kept:diff()
  return self:change():diff()
end

---@param agent moonlet.Agent
---@return string
function Kept:merge(agent)
  local _ <close> = must(fs.lock(self.folder .. "/lock"))
  local change = self:change()
  local is_applied, why = change:apply(agent, "/worktrees merge " .. self.name)
  if not is_applied then
    error(("%s was not applied: %s"):format(self.name, why), 0)
  end
  return ("Applied %s: %s. /undo takes that back."):format(self.name, change:summary())
end

---@return string
function Kept:remove()
  local _ <close> = must(fs.lock(self.folder .. "/lock"))
  self.record.attempts = lists.without(self.record.attempts, { self.attempt })
  if self.record.attempts[1] then
    folders.remove_tree(self.path)
    write(self.folder, self.record)
  else
    folders.remove(self.folder)
  end
  return ("Removed %s."):format(self.name)
end

return Kept
