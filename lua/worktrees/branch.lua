-- What /worktrees does with a worktree of --worktree. Each method raises on failure.

local Git = require("worktrees.git")
local filters = require("worktrees.filters")
local lists = require("std.lists")
local named = require("worktrees.named")
local submodules = require("worktrees.submodules")

local fs = moonlet.fs

local UNTRACKED = { "ls-files", "-z", "--others", "--exclude-standard" }

---@class worktrees.Branch: worktrees.Entry
---@field record worktrees.Record
---@field checkout worktrees.Git
local Branch = {}
Branch.__index = Branch

---@return worktrees.Branch[]
function Branch.all()
  local found = {}
  for index, record in ipairs(named.list()) do
    local fields = { name = record.name, path = named.root_of(record.name), record = record }
    fields.checkout = Git.new(named.checkout())
    found[index] = setmetatable(fields, Branch)
  end
  return found
end

---@param count integer
---@param noun string
---@return string? words none for none
local function counted(count, noun)
  return count > 0 and ("%d %s%s"):format(count, noun, count == 1 and "" or "s") or nil
end

---@return boolean
function Branch:is_there()
  return self.record.stage ~= "making" and fs.stat(self.path .. "/.git") ~= nil
end

---@return worktrees.Inner[] trees the worktree itself, and then its submodules
function Branch:trees()
  local own = { root = self.path, source = self.checkout.cwd, is_shared = true }
  return self:is_there() and submodules.checked_out(own.source, own.root, { own }) or {}
end

---The model may have switched to another branch, or to none.
---@return string[] commits the worktree's last, and its branch's
function Branch:tips()
  local tips = { self:is_there() and Git.new(self.path):commit_of("HEAD") or nil }
  tips[#tips + 1] = self.checkout:commit_of("refs/heads/" .. self.name)
  return tips
end

---@param tips string[]
---@return integer
function Branch:count_unmerged(tips)
  local count = self.checkout:output(lists.extend({ "rev-list", "--count", "^HEAD" }, tips))
  return math.tointeger(tonumber(count)) or 0
end

---@return string? commit the first of its tips that the checkout lacks
function Branch:unmerged_tip()
  return lists.find(self:tips(), function(tip)
    return self:count_unmerged({ tip }) > 0
  end)
end

---@param tree worktrees.Inner
---@return integer
local function count_uncommitted(tree)
  local args = { "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all" }
  return #filters.to_read(tree.root, tree.source):names(args)
end

---@return string? work that the checkout lacks, in words
function Branch:unmerged()
  local files, parts = 0, { counted(self:count_unmerged(self:tips()), "unmerged commit") }
  for _, tree in ipairs(self:trees()) do
    files = files + count_uncommitted(tree)
    parts[#parts + 1] = not tree.is_shared and "a repository of its own in " .. tree.root:sub(#self.path + 2)
      or nil
  end
  parts[#parts + 1] = counted(files, "uncommitted file")
  local is_unknown = not self:is_there() and self.record.stage ~= "making" and fs.stat(self.path)
  parts[#parts + 1] = is_unknown and "files that git has lost track of" or nil
  return parts[1] and table.concat(parts, " and ")
end

---@return string
function Branch:summary()
  return (self:unmerged() or "nothing to merge") .. (fs.stat(self.path) and "" or "; its folder is gone")
end

---An index of our own takes in the new files, and leaves the tree's as it is.
---@param tree worktrees.Inner
---@param since string a commit
---@param prefix string
---@return string
local function diff_in(tree, since, prefix)
  local git, git_folder =
    filters.to_read(tree.root, tree.source), require("project.api").repository.folders(tree.root)
  local index = ("%s/index-%s"):format(git_folder, moonlet.random(4))
  local _ <close> = moonlet.defer(function()
    fs.remove(index)
  end)
  -- Git goes by its time to tell which files may have changed unseen.
  require("worktrees.include").copy("-p", { git_folder .. "/index" }, index)
  git.env.GIT_INDEX_FILE = index
  local new_files = lists.filter(git:names(UNTRACKED), function(name)
    return not name:find("/$")
  end)
  git:feed({ "add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul" }, new_files)
  return git:output({ "diff", "--src-prefix=a/" .. prefix, "--dst-prefix=b/" .. prefix, since, "--" })
end

---@return string diff of all that a merge would bring
function Branch:diff()
  local tips, parts = self:tips(), {}
  local tip = self:unmerged_tip() or tips[1] or error("its branch and folder are gone", 0)
  local fork = self.checkout:output({ "merge-base", "HEAD", tip }):match("%x+")
  if not self:is_there() or tip ~= tips[1] then
    return self.checkout:output({ "diff", fork, tip, "--" })
  end
  for index, tree in ipairs(self:trees()) do
    parts[index] = diff_in(tree, index == 1 and fork or "HEAD", (tree.root .. "/"):sub(#self.path + 2))
  end
  return table.concat(parts)
end

---@return boolean has_committed
function Branch:commit_the_rest()
  for index, tree in ipairs(self:trees()) do
    if index > 1 and count_uncommitted(tree) > 0 then
      error(("the submodule %s has uncommitted changes; commit them there first"):format(tree.root), 0)
    end
  end
  local git = filters.to_write(self.path, self.checkout.cwd)
  local new_files = git:names(UNTRACKED)
  local nested = lists.find(new_files, function(name)
    return name:find("/$")
  end)
  if nested then
    error(
      ("%s/%s is a repository, whose files git would not bring; remove its .git, or ignore it"):format(
        self.path,
        nested
      ),
      0
    )
  elseif git:output({ "ls-files", "--unmerged" }) ~= "" or git:commit_of("MERGE_HEAD") then
    error(("%s is in the middle of a merge; finish that there first"):format(self.path), 0)
  end
  -- `git add` and `git commit` would start each submodule's own git, with a config that nobody has trusted.
  local changed = lists.extend(git:names({ "diff", "--name-only", "--no-renames", "-z" }), new_files)
  git:feed({ "update-index", "--add", "--remove", "--replace", "-z", "--stdin" }, changed)
  local tree = git:output({ "write-tree" }):match("%x+")
  if tree == git:ask({ "rev-parse", "HEAD^{tree}" }) then
    return false
  end
  local commit = git:output({ "commit-tree", "-p", "HEAD", "-m", "Work in the worktree " .. self.name, tree })
  git:output({ "update-ref", "-m", "commit", "HEAD", (commit:match("%x+")) })
  return true
end

---@return string report
function Branch:merge()
  local merge = require("worktrees.git_merge")
  merge.check_checkout(self.checkout)
  local has_committed = self:is_there() and self:commit_the_rest()
  local tip = self:unmerged_tip()
  if not tip then
    return self.name .. " has nothing to merge."
  end
  merge.run(filters.to_write(self.checkout.cwd), tip, self.name)
  local note = has_committed and "\nIts uncommitted changes were committed there first." or ""
  return ("Merged %s. /worktrees remove %s removes the worktree.%s"):format(self.name, self.name, note)
end

---@return string report
function Branch:remove()
  if require("worktrees.presence").is_in_use(self.path) then
    error(("a moonlet is working in %s; end it first"):format(self.name), 0)
  end
  for index, tree in ipairs(self:trees()) do
    if index > 1 and tree.is_shared then
      submodules.keep_commits(tree)
    end
  end
  named.remove(self.name)
  -- Git deletes a branch only if it is merged, but takes a HEAD that is on no branch for enough.
  if self.record.has_own_branch and self.checkout:ask({ "symbolic-ref", "-q", "HEAD" }) then
    self.checkout:run({ "branch", "-d", self.name })
  end
  local stays = self.checkout:commit_of("refs/heads/" .. self.name)
  return ("Removed the worktree %s.%s"):format(self.name, stays and " Its branch stays." or "")
end

return Branch
