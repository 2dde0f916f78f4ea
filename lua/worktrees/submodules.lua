-- The repositories inside a worktree. Each function raises on failure.

local Git = require("worktrees.git")
local filters = require("worktrees.filters")
local repository = require("project.api").repository

local fs = moonlet.fs

---@class worktrees.Inner
---@field root string
---@field source string its place in the user's checkout
---@field is_shared boolean its commits are in the repository at that place, and so outlast the worktree

local submodules = {}

---@param root string
---@return { path: string, commit: string }[] submodules as its index has them, with a slash before each path
local function in_index(root)
  local found = {}
  for commit, path in
    ("\0" .. Git.new(root):output({ "ls-files", "-z", "--stage" })):gmatch("\000160000 (%x+) %d\t([^\0]+)")
  do
    table.insert(found, { path = "/" .. path, commit = commit })
  end
  return found
end

---@param source string
---@param root string
---@param found? worktrees.Inner[]
---@return worktrees.Inner[] found those that are checked out, each before those within it
function submodules.checked_out(source, root, found)
  found = found or {}
  for _, submodule in ipairs(in_index(root)) do
    local from, to = source .. submodule.path, root .. submodule.path
    if fs.stat(to .. "/.git") then
      local is_shared = fs.stat(from .. "/.git") ~= nil
        and select(2, repository.folders(from)) == select(2, repository.folders(to))
      table.insert(found, { root = to, source = from, is_shared = is_shared })
      submodules.checked_out(from, to, found)
    end
  end
  return found
end

---Each becomes a worktree of the checkout's own submodule, which needs no network, and shares its commits.
---@param source string
---@param root string
function submodules.add(source, root)
  for _, submodule in ipairs(fs.stat(root .. "/.gitmodules") and in_index(root) or {}) do
    local from, to = source .. submodule.path, root .. submodule.path
    if fs.stat(from .. "/.git") and Git.new(from):ask({ "cat-file", "-e", submodule.commit }) then
      filters.to_write(from):output({ "worktree", "add", "-q", "-f", "--detach", to, submodule.commit })
      submodules.add(from, to)
    elseif fs.stat(from .. "/.git") then
      warn(("the submodule %s stays empty, as its commit is not fetched"):format(submodule.path:sub(2)))
    end
  end
end

---A submodule is on no branch, so git would in time prune the commits that were made in it.
---@param inner worktrees.Inner
function submodules.keep_commits(inner)
  local git, commit = Git.new(inner.source), Git.new(inner.root):commit_of("HEAD")
  if commit and git:output({ "for-each-ref", "--count=1", "--contains", commit }) == "" then
    git:output({ "branch", "worktree-" .. commit:sub(1, 12), commit })
  end
end

---Has git forget a worktree whose files are gone, and those of its submodules.
---@param source string
---@param root string
function submodules.unregister(source, root)
  -- The second --force is for the lock that a killed `git worktree add` leaves.
  Git.new(source):run({ "worktree", "remove", "--force", "--force", root })
  for _, submodule in ipairs(fs.stat(source .. "/.gitmodules") and in_index(source) or {}) do
    if fs.stat(source .. submodule.path .. "/.git") then
      submodules.unregister(source .. submodule.path, root .. submodule.path)
    end
  end
end

return submodules
