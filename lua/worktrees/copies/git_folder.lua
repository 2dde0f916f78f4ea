-- Gives a copy a repository of its own, with the user's history, branches and staged changes.
--
-- A linked worktree would share the user's branches and stash, and leave a record in their repository after a kill.

local Git = require("worktrees.git")
local include = require("worktrees.include")
local must = require("worktrees.must")
local repository = require("project.api").repository

local fs = moonlet.fs

local SHARED = { "config", "info", "packed-refs", "refs", "reftable", "shallow" }
local OWN = require("std.lists").set("config.worktree index")
---With either of these, git would not work on the copy's files.
local MISLEADING = { ["core.worktree"] = "worktree%s*=", ["core.bare"] = "bare%s*=%s*true" }

---Raises on failure.
---@param source string the root of a working tree
---@param root string that of its copy
---@param store worktrees.Store
return function(source, root, store)
  local own, shared = repository.folders(source)
  local folder, parts = root .. "/.git", {}
  for _, name in ipairs(SHARED) do
    parts[#parts + 1] = fs.stat(shared .. "/" .. name) and shared .. "/" .. name or nil
  end
  for _, name in
    ipairs(must(fs.list(own --[[@as string]])))
  do
    local is_wanted = OWN[name] or name:find("HEAD$") or name:find("^MERGE_") or name:find("^sharedindex%.")
    parts[#parts + 1] = is_wanted and own .. "/" .. name or nil
  end
  must(fs.write(folder .. "/objects/info/alternates", shared .. "/objects\n"))
  include.copy("-RL", parts, folder)

  for _, file in ipairs({ folder .. "/config", folder .. "/config.worktree" }) do
    for key, pattern in pairs(MISLEADING) do
      if repository.read(file):lower():find(pattern) then
        store:git():run({ "config", "--file", file, "--unset-all", key })
      end
    end
  end
  -- The index has the times of the user's files, so each `git status` would read them all.
  Git.new(root):run({ "update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh" })
end
