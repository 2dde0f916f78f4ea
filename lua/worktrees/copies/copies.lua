-- The workspace as it was at one moment, and any number of copies of that. Each method raises on failure.

local Copy = require("worktrees.copies.copy")
local Git = require("worktrees.git")
local Store = require("worktrees.copies.store")
local folders = require("worktrees.copies.folders")
local include = require("worktrees.include")
local list = require("worktrees.copies.listing")
local lists = require("std.lists")
local must = require("worktrees.must")
local take_turn = require("worktrees.copies.turns")

local fs, paths = moonlet.fs, moonlet.paths

local LONGEST_EXIT_WAIT = 3

---@class worktrees.Copies
---@field folder string
---@field lock moonlet.Lock
---@field root string of what is copied: the repository, or else the workspace
---@field workspace string its path below the root, with a slash in front
---@field source worktrees.Git there
---@field store worktrees.Store
---@field base string the tree of that moment
---@field folders string[] those that may have no file
---@field repositories string[] paths below the root, each with a slash in front
---@field workers worktrees.Worker[]
---@field always table<string, true> the rules to which the user has said "always"
---@field at_exit moonlet.Handle
---@field ending? moonlet.Task
local Copies = {}
Copies.__index = Copies

---A repository of dotfiles may ignore all the projects below it.
---@return string? root
local function repository_of_workspace()
  local is_ignored = paths.repo
    and paths.repo ~= paths.workspace
    and Git.new(paths.repo)
        :run({ "check-ignore", "-z", "--stdin" }, "./" .. paths.workspace:sub(#paths.repo + 2)).code
      == 0
  return not is_ignored and paths.repo or nil
end

function Copies:take_note()
  local repo = repository_of_workspace()
  self.root = repo or paths.workspace
  self.workspace = paths.workspace:sub(#self.root + 1)
  self.store = Store.make(self.folder, repo)
  self.source = repo and Git.new(repo) or self.store:git(self.root)
  -- Half of another copy's change must not be in it.
  local _ <close> = take_turn("workspace")
  local listing = list(self.source)
  self.base = Store.write_tree(self.store:git(self.root, "base"), listing)
  local untracked = self.source:names({ "ls-files", "-z", "--others", "--directory", "--exclude-standard" })
  self.folders = lists.extend(
    listing.folders,
    lists.filter(untracked, function(name)
      return name:find("/$")
    end)
  )
  self.repositories = { repo and "" }
  for _, name in ipairs(listing.repositories) do
    table.insert(self.repositories, "/" .. name)
  end
end

---@return worktrees.Copies
function Copies.open()
  local folder, lock = folders.make()
  local self = setmetatable({ folder = folder, lock = lock, workers = {}, always = {} }, Copies)
  self.at_exit = moonlet.on("exit", function(event, proceed)
    if event.reason ~= "reload" then
      self:discard():wait(LONGEST_EXIT_WAIT)
      -- The kernel would soon stop waiting, but lets a single call run to its end.
      if not fs.stat(folder .. "/kept.json") then
        fs.remove(folder, { recursive = true })
        folders.tidy()
      end
    end
    return proceed(event)
  end)
  local _ <close> = moonlet.defer(function()
    return self.repositories or self:discard()
  end)
  local is_noted, why = pcall(self.take_note, self)
  if not is_noted then
    self:discard():wait()
    error("the workspace can't be copied: " .. why, 0)
  end
  collectgarbage()
  return self
end

---@param name string
---@return string[] paths of the ignored files that it has got
function Copies:fill(name)
  local root = self.folder .. "/" .. name
  require("worktrees.origin")(self.folder, self.root, moonlet._trust_so_far())
  must(fs.mkdir(root))
  self.store:git(root, name):output({ "read-tree", "--reset", "-u", self.base })
  for _, folder in ipairs(self.folders) do
    must(fs.mkdir(root .. "/" .. folder))
  end
  must(fs.mkdir(root .. self.workspace))
  for _, path in ipairs(self.repositories) do
    require("worktrees.copies.git_folder")(self.root .. path, root .. path, self.store)
  end
  local included = include.bring(self.source, root)
  for _, path in ipairs(included) do
    self.store:ignore(("/%s\n"):format(path:gsub("[%c\\*?[ ]", "?")))
  end
  return included
end

---@param name string
---@return worktrees.Copy
function Copies:add(name)
  -- One git at a time takes far less memory.
  local _ <close> = take_turn("copying")
  local is_filled, included = pcall(self.fill, self, name)
  if not is_filled then
    -- On a full disk, the other copies need the room.
    folders.remove_tree(self.folder .. "/" .. name)
    error("the workspace can't be copied: " .. included, 0)
  end
  return Copy.new(self, name, included)
end

---It never waits, so that a task that is cancelled can call it.
---@param last_step fun()
---@return moonlet.Task
function Copies:finish(last_step)
  self.ending = self.ending
    or moonlet.spawn(function()
      local _ <close> = self.lock
      local _ <close> = self.at_exit
      self:stop_workers()
      last_step()
    end, { detached = true })
  return self.ending
end

function Copies:stop_workers()
  local stopping = {}
  for index, worker in ipairs(self.workers) do
    stopping[index] = worker:stop()
  end
  for _, task in ipairs(stopping) do
    task:wait()
  end
end

---@return moonlet.Task
function Copies:discard()
  return self:finish(function()
    folders.remove(self.folder)
  end)
end

---Leaves the copies for /worktrees, in place of those that were kept before.
---@param attempts worktrees.KeptAttempt[]
---@return boolean is_kept
function Copies:keep(attempts)
  local is_kept, why = pcall(require("worktrees.copies.kept").save, self, attempts)
  if not is_kept then
    warn("the attempts can't be kept: ", why)
  end
  local ending = is_kept and self:finish(function() end) or self:discard()
  ending:wait()
  return is_kept
end

return Copies
