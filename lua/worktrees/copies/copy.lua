-- One copy of the workspace, and finding what was changed in it. Each method raises on failure.

local Change = require("worktrees.copies.change")
local Git = require("worktrees.git")
local Store = require("worktrees.copies.store")
local folders = require("worktrees.copies.folders")
local list = require("worktrees.copies.listing")
local lists = require("std.lists")
local places = require("project.api").places

local fs = moonlet.fs

---@class worktrees.Copy
---@field copies worktrees.Copies
---@field root string
---@field workspace string
---@field git worktrees.Git the store's, since the copy's own repository is the model's to change
---@field included string[] the ignored files that it has got, below the root
---@field written string[] the paths that its file tools have written
---@field stash? string the user's latest, which it has too
---@field by_products table<string, string> what a check or the set-up has made, with its stamp then
---@field models_own? table<string, true> the new files that were there when the check began
local Copy = {}
Copy.__index = Copy

---@param copies worktrees.Copies
---@param name string
---@param included string[]
---@return worktrees.Copy
function Copy.new(copies, name, included)
  local root = copies.folder .. "/" .. name
  local fields = { copies = copies, root = root, workspace = root .. copies.workspace, by_products = {} }
  fields.git = copies.store:git(root, name)
  fields.included, fields.written = included, {}
  local self = setmetatable(fields, Copy)
  self.stash = self:latest_stash()
  return self
end

---@return worktrees.Git?
function Copy:own_git()
  return fs.stat(self.root .. "/.git/HEAD") and Git.new(self.root)
end

---@return string? commit
function Copy:latest_stash()
  local git = self:own_git()
  return git and git:commit_of("refs/stash")
end

---The files as they are would then lack some work, perhaps the user's own.
---@return string? why its change must not be applied
function Copy:objection()
  local stash = self:latest_stash()
  return stash and stash ~= self.stash and "it has left changes in git's stash, which does not come back"
    or nil
end

---@param name string
---@return string
function Copy:stamp(name)
  local stat = fs.stat(self.root .. "/" .. name, { follow = false }) or {}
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

---@param missing string[] the files that are gone from the copy
---@return string[] names of ignored files that have the name and the content of one of those
function Copy:moved_out_of_sight(missing)
  local hashes = {}
  for _, name in ipairs(missing) do
    hashes[name:match("[^/]*$")] = hashes[name:match("[^/]*$")] or {}
    hashes[name:match("[^/]*$")][fs.hash(self.copies.root .. "/" .. name) or ""] = true
  end
  local ignored = missing[1]
    and self.git:names({ "ls-files", "-z", "--others", "--ignored", "--exclude-standard" })
  return lists.filter(ignored or {}, function(name)
    local same_name = hashes[name:match("[^/]*$")]
    return same_name
      and (fs.stat(self.root .. "/" .. name) or { size = 0 }).size > 0
      and same_name[fs.hash(self.root .. "/" .. name)]
  end)
end

---Most ignored files are by-products, but not one that was written, added to git or moved on purpose.
---@param missing string[]
---@return string[] names
function Copy:wanted_though_ignored(missing)
  local git, names = self:own_git(), self:moved_out_of_sight(missing)
  local added = git and git:run({ "ls-files", "-z", "--cached", "--ignored", "--exclude-standard" }).output
  for name in (added or ""):gmatch("[^\0]+") do
    table.insert(names, name)
  end
  for _, path in ipairs(self.written) do
    local name = places.is_within(path, self.root) and path:sub(#self.root + 2)
    if name and places.holder(name, self.included) then
      require("std.once").warn(
        ("a change to %s does not come back, since worktree_include has copied that"):format(name)
      )
    end
    names[#names + 1] = name or nil
  end
  return lists.filter(names, function(name)
    local path = self.root .. "/" .. name
    local is_file = (fs.stat(path) or {}).kind == "file" and fs.resolve(path) == path
    return is_file and not places.holder(name, self.included) and not ("/" .. name):find("/%.git%f[/%z]")
  end)
end

---@return worktrees.Change
function Copy:change()
  self:end_aside()
  local _ <close> = folders.turn_for_git(self.root)
  local listing = list(self.git, { "--modified", "--others" })
  listing.files =
    lists.extend(self:without_by_products(listing.files), self:wanted_though_ignored(listing.missing))
  local copies = self.copies
  return Change.between(copies.store, copies.root, copies.base, Store.write_tree(self.git, listing))
end

return Copy
