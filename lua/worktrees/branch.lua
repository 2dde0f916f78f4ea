-- What /worktrees does with a worktree of --worktree. Each method raises on failure.

local Git = require("worktrees.git")
local lists = require("std.lists")
local named = require("worktrees.named")

local fs = moonlet.fs

---@class worktrees.Branch: worktrees.Entry
---@field record worktrees.Record
local Branch = {}
Branch.__index = Branch

---@return worktrees.Branch[]
function Branch.all()
  local found = {}
  for index, record in ipairs(named.list()) do
    found[index] =
      setmetatable({ name = record.name, path = named.root_of(record.name), record = record }, Branch)
  end
  return found
end

---@param count integer
---@param noun string
---@return string
local function counted(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

---@return boolean
function Branch:is_there()
  return self.record.stage ~= "making" and fs.stat(self.path .. "/.git") ~= nil
end

---The model may have switched to another branch, or to none.
---@return string? commit
function Branch:tip()
  return self:is_there() and Git.new(self.path):ask({ "rev-parse", "--verify", "-q", "HEAD" })
    or Git.new(named.checkout()):ask({ "rev-parse", "--verify", "-q", "refs/heads/" .. self.name })
end

---@param root string
---@return string[] roots of the submodules that are checked out there, the innermost first
local function submodules_in(root)
  local found = {}
  for _, submodule in ipairs(named.submodules(root)) do
    if fs.stat(root .. submodule.path .. "/.git") then
      table.insert(lists.extend(found, submodules_in(root .. submodule.path)), root .. submodule.path)
    end
  end
  return found
end

---@param root string
---@return integer
local function count_uncommitted(root)
  return #Git.new(root):names({ "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all" })
end

---@return string? work that the checkout lacks, in words
function Branch:unmerged()
  local tip, files, parts = self:tip(), 0, {}
  local count = tip and Git.new(named.checkout()):output({ "rev-list", "--count", "HEAD.." .. tip })
  for _, root in ipairs(self:is_there() and lists.extend(submodules_in(self.path), { self.path }) or {}) do
    files = files + count_uncommitted(root)
  end
  local commits = math.tointeger(tonumber(count or 0)) or 0
  parts[#parts + 1] = commits > 0 and counted(commits, "unmerged commit") or nil
  parts[#parts + 1] = files > 0 and counted(files, "uncommitted file") or nil
  local is_unknown = not self:is_there() and self.record.stage ~= "making" and fs.stat(self.path)
  parts[#parts + 1] = is_unknown and "files that git has lost track of" or nil
  return parts[1] and table.concat(parts, " and ")
end

---@return string
function Branch:summary()
  return (self:unmerged() or "nothing to merge") .. (fs.stat(self.path) and "" or "; its folder is gone")
end

---An index of our own takes in the new files, and leaves the worktree's as it is.
---@param root string
---@param since string a commit
---@param prefix string
---@return string
local function diff_in(root, since, prefix)
  local git = named.git_with_filters(root)
  local index = ("%s/index-%s"):format(git.env.GIT_DIR, moonlet.random(4))
  local _ <close> = moonlet.defer(function()
    fs.remove(index)
  end)
  -- Git goes by its time to tell which files may have changed unseen.
  require("worktrees.include").copy("-p", { git.env.GIT_DIR .. "/index" }, index)
  git.env.GIT_INDEX_FILE = index
  git:feed(
    { "add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul" },
    git:names({ "ls-files", "-z", "--others", "--exclude-standard" })
  )
  return git:output({ "diff", "--src-prefix=a/" .. prefix, "--dst-prefix=b/" .. prefix, since, "--" })
end

---@return string diff of all that a merge would bring
function Branch:diff()
  local checkout, tip = Git.new(named.checkout()), self:tip() or error("its branch and folder are gone", 0)
  local fork = checkout:output({ "merge-base", "HEAD", tip }):match("%x+")
  if not self:is_there() then
    return checkout:output({ "diff", fork, tip, "--" })
  end
  local parts = { diff_in(self.path, fork, "") }
  for _, root in ipairs(submodules_in(self.path)) do
    table.insert(parts, diff_in(root, "HEAD", root:sub(#self.path + 2) .. "/"))
  end
  return table.concat(parts)
end

---@return string? note on the commit, if one was needed
function Branch:commit_the_rest()
  for _, root in ipairs(submodules_in(self.path)) do
    if count_uncommitted(root) > 0 then
      error(("the submodule %s has uncommitted changes; commit them there first"):format(root), 0)
    end
  end
  if count_uncommitted(self.path) == 0 then
    return nil
  end
  local git = named.git_with_filters(self.path)
  if git:output({ "ls-files", "--unmerged" }) ~= "" then
    error(("%s has conflicts that are not resolved; resolve them there first"):format(self.path), 0)
  end
  -- `git add` would start each submodule's own git, with a config that nobody has trusted.
  git:feed(
    { "update-index", "--add", "--remove", "--replace", "-z", "--stdin" },
    git:names({ "diff", "--name-only", "--no-renames", "-z" })
  )
  git:feed(
    { "add", "--pathspec-from-file=-", "--pathspec-file-nul" },
    git:names({ "ls-files", "-z", "--others", "--exclude-standard" })
  )
  local tree = git:output({ "write-tree" }):match("%x+")
  local commit = git:output({ "commit-tree", "-p", "HEAD", "-m", "Work in the worktree " .. self.name, tree })
  git:output({ "update-ref", "-m", "commit", "HEAD", commit:match("%x+") })
  return "Its uncommitted changes were committed on its branch first."
end

---Git would write over these without a word.
---@param git worktrees.Git
---@param tip string
---@return string? path of an ignored file where the branch has one of its own
local function ignored_in_the_way(git, tip)
  local added =
    git:names({ "diff", "--name-only", "--no-renames", "--diff-filter=A", "-z", "HEAD..." .. tip })
  local present = {}
  for _, path in ipairs(added) do
    present[#present + 1] = fs.stat(git.cwd .. "/" .. path, { follow = false }) and "./" .. path or nil
  end
  return present[1]
    and Git.new(git.cwd)
      :run({ "check-ignore", "-z", "--stdin" }, table.concat(present, "\0")).output
      :match("^%./([^\0]+)")
end

---@return string report
function Branch:merge()
  local git = named.git_with_filters(named.checkout())
  if git:ask({ "rev-parse", "--verify", "-q", "MERGE_HEAD" }) then
    error("your checkout is in the middle of a merge; finish that first", 0)
  end
  local note = self:is_there() and self:commit_the_rest() or nil
  local tip = self:tip()
  if not (tip and self:unmerged()) then
    return self.name .. " has nothing to merge."
  end
  local ignored = ignored_in_the_way(git, tip)
  if ignored then
    error(
      ("nothing was merged, as that would replace your ignored file %s; move it first"):format(ignored),
      0
    )
  end
  local message = ("Merge branch '%s'"):format(self.name)
  local is_merged, why = pcall(git.output, git, { "merge", "-q", "--no-autostash", "-m", message, tip })
  if not is_merged and git:ask({ "rev-parse", "--verify", "-q", "MERGE_HEAD" }) then
    local conflicts = git:names({ "diff", "--name-only", "--diff-filter=U", "-z" })
    git:output({ "merge", "--abort" })
    why = conflicts[1]
        and ("it conflicts in %s; to resolve that, run `git merge %s`"):format(
          table.concat(conflicts, ", "),
          self.name
        )
      or why
  end
  if not is_merged then
    error("nothing was merged: " .. why, 0)
  end
  local report = ("Merged %s. /worktrees remove %s removes the worktree."):format(self.name, self.name)
  return table.concat({ report, note }, "\n")
end

---@return string report
function Branch:remove()
  local lock <close> = named.lock(self.name)
  if not lock or (moonlet.paths.stand_in or {}).root == self.path then
    error(("a moonlet is working in %s; end it first"):format(self.name), 0)
  end
  named.remove_tree(self.path)
  named.forget(self.name)
  local git = Git.new(named.checkout())
  -- Git deletes a branch only if it is merged.
  local is_deleted = self.record.has_own_branch and git:ask({ "branch", "-d", self.name })
  local stays = not is_deleted and git:ask({ "rev-parse", "--verify", "-q", "refs/heads/" .. self.name })
  return ("Removed the worktree %s.%s"):format(self.name, stays and " Its branch stays." or "")
end

return Branch
