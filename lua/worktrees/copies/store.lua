-- A git repository of our own, which holds the workspace as it was and as each copy has left it, byte for byte.
--
-- It borrows the objects of the user's repository, and writes nothing there. Each method raises on failure.

local Git = require("worktrees.git")
local must = require("worktrees.must")
local repository = require("project.api").repository

local fs = moonlet.fs

---The limits keep git's memory small while it unpacks a whole tree.
local CONFIG = [[
[core]
  bare = false
  autocrlf = false
  fileMode = true
  symlinks = true
  ignoreStat = false
  trustctime = true
  checkStat = default
  sparseCheckout = false
  splitIndex = false
  protectNTFS = false
  compression = 1
  bigFileThreshold = 16m
  packedGitWindowSize = 1m
  packedGitLimit = 4m
  deltaBaseCacheLimit = 4m
]]
local ATTRIBUTES = "* -text -filter -ident -working-tree-encoding !eol !diff !merge\n"
---What running any code leaves behind, whether or not the project ignores it.
local CLUTTER = "\n__pycache__/\n.pytest_cache/\n.mypy_cache/\n.ruff_cache/\n.DS_Store\n"

---@class worktrees.Store
---@field folder string
local Store = {}
Store.__index = Store

---@param folder string that holds one
---@return worktrees.Store
function Store.at(folder)
  return setmetatable({ folder = folder }, Store)
end

---@param folder string
---@param repo? string the root of the user's repository
---@return worktrees.Store
function Store.make(folder, repo)
  local self, git_folder = Store.at(folder), folder .. "/git"
  local shared = repo and select(2, repository.folders(repo))
  local format = shared and repository.read(shared .. "/config"):lower():match("objectformat%s*=%s*(%w+)")
  local args = { "init", "-q", "--bare", "--template=", "--object-format=" .. (format or "sha1") }
  Git.new(folder, { GIT_DIR = git_folder }):output(args)
  must(fs.write(git_folder .. "/config", CONFIG, { append = true }))
  must(fs.write(git_folder .. "/info/attributes", ATTRIBUTES))
  self:ignore((shared and repository.read(shared .. "/info/exclude") or "") .. CLUTTER)
  if shared then
    must(fs.write(git_folder .. "/objects/info/alternates", shared .. "/objects\n"))
  end
  return self
end

---@param lines string as in .gitignore
function Store:ignore(lines)
  must(fs.write(self.folder .. "/git/info/exclude", lines, { append = true }))
end

---@param tree_root? string the files to work on
---@param index? string the name of an index for them
---@return worktrees.Git
function Store:git(tree_root, index)
  local git_folder = self.folder .. "/git"
  return Git.new(tree_root or self.folder, {
    GIT_DIR = git_folder,
    GIT_WORK_TREE = tree_root or self.folder,
    GIT_INDEX_FILE = ("%s/%s.index"):format(git_folder, index or "none"),
  })
end

---Brings an index up to date with a listing, and stores what it then holds.
---@param git worktrees.Git
---@param listing worktrees.Listing
---@return string tree
function Store.write_tree(git, listing)
  git:feed({ "update-index", "--force-remove", "-z", "--stdin" }, listing.missing)
  git:feed({ "update-index", "--add", "--remove", "--replace", "-z", "--stdin" }, listing.files)
  return git:output({ "write-tree" }):match("%x+")
end

---@param tree string
---@param names string[] all of them in that tree
---@param folder string a new one, which gets those files
function Store:extract(tree, names, folder)
  must(fs.mkdir(folder))
  local git = self:git(folder, moonlet.random(4))
  git:output({ "read-tree", tree })
  git:feed({ "checkout-index", "-z", "--stdin" }, names)
  fs.remove(git.env.GIT_INDEX_FILE)
end

return Store
