-- One copy of the workspace, and finding what was changed in it. Each method raises on failure.

local Change = require("worktrees.copies.change")
local Store = require("worktrees.copies.store")
local folders = require("worktrees.copies.folders")
local list = require("worktrees.copies.listing")
local lists = require("std.lists")

---@class worktrees.Copy
---@field copies worktrees.Copies
---@field root string
---@field workspace string
---@field git worktrees.Git the store's, since the copy's own repository is the model's to change
---@field by_products table<string, string> what a check or the set-up has made, with its stamp then
---@field models_own? table<string, true> the new files that were there when the check began
local Copy = {}
Copy.__index = Copy

---@param copies worktrees.Copies
---@param name string
---@return worktrees.Copy
function Copy.new(copies, name)
  local root = copies.folder .. "/" .. name
  local fields = { copies = copies, root = root, workspace = root .. copies.workspace, by_products = {} }
  fields.git = copies.store:git(root, name)
  return setmetatable(fields, Copy)
end

---@param name string
---@return string
function Copy:stamp(name)
  local stat = moonlet.fs.stat(self.root .. "/" .. name, { follow = false }) or {}
  return ("%s %s %s"):format(stat.inode, stat.size, stat.changed)
end

---@return string[]
function Copy:new_files()
  local _ <close> = folders.turn_for_git(self.root)
  return list(self.git, { "--others" }).files
end

---@param names string[]
---@return string[]
function Copy:without_by_products(names)
  return lists.filter(names, function(name)
    return not self.by_products[name] or self.by_products[name] ~= self:stamp(name)
  end)
end

---The files that are made from now until `end_aside` are no part of the change, unless they are changed later.
function Copy:begin_aside()
  local new_files = self:without_by_products(self:new_files())
  self.models_own = {}
  for _, name in ipairs(new_files) do
    self.models_own[name] = true
  end
end

function Copy:end_aside()
  for _, name in ipairs(self.models_own and self:new_files() or {}) do
    self.by_products[name] = not self.models_own[name] and self:stamp(name) or nil
  end
  self.models_own = nil
end

---@return worktrees.Change
function Copy:change()
  self:end_aside()
  local _ <close> = folders.turn_for_git(self.root)
  local listing = list(self.git, { "--modified", "--others" })
  listing.files = self:without_by_products(listing.files)
  local copies = self.copies
  return Change.between(copies.store, copies.root, copies.base, Store.write_tree(self.git, listing))
end

return Copy
