-- The folders that hold copies of a workspace, and clearing them away with all that still runs in them.
--
-- The process that works in one holds its lock. So a folder whose lock is free was kept on purpose, or left by a kill.

local child = require("std.child")
local lists = require("std.lists")
local must = require("worktrees.must")

local fs, paths = moonlet.fs, moonlet.paths

local KEPT_SECONDS = 7 * 24 * 3600
local LONGEST_GIT_WAIT = 10
local KILL_ROUNDS, KILL_PAUSE = 20, 0.02

---Every process that works in a copy has this variable, with the copy's path, and hands it down.
local folders = { MARK = "_MOONLET_COPY" }

---@return string
function folders.top()
  return paths.state .. "/attempts"
end

---Without it, a sweep could take a folder that is not yet locked for a leftover.
---@param timeout? number
---@return moonlet.Lock?, string?
local function lock_all(timeout)
  return fs.lock(folders.top() .. ".lock", { timeout = timeout })
end

---Raises on failure.
---@return string folder
---@return moonlet.Lock
function folders.make()
  must(fs.mkdir(paths.state, { private = true }))
  local _ <close> = must(lock_all())
  local folder = folders.top() .. "/" .. moonlet.random(4)
  must(fs.mkdir(folder, { private = true }))
  return folder, must(fs.lock(folder .. "/lock"))
end

---@return string[]
function folders.all()
  local found = {}
  for index, name in ipairs(fs.list(folders.top()) or {}) do
    found[index] = folders.top() .. "/" .. name
  end
  return found
end

---In a large repository a git takes as much memory as a moonlet, so those that look at the copies take turns.
---@param copy_root string
---@return moonlet.Lock?
function folders.turn_for_git(copy_root)
  return (fs.lock(copy_root:match("^(.*)/") .. "/git.lock", { timeout = LONGEST_GIT_WAIT }))
end

---A process that was killed can't end its commands, and a daemon leaves its parent on purpose. Only Linux shows them.
---@param path string of a copy, or of a folder of them
function folders.end_processes(path)
  local mark = ("\0%s=%s"):format(folders.MARK, path)
  for _ = 1, KILL_ROUNDS do
    local ids = lists.filter(fs.list("/proc") or {}, function(id)
      local variables = "\0" .. (id:find("^%d+$") and fs.read(("/proc/%s/environ"):format(id)) or "")
      return variables:find(mark .. "\0", 1, true) or variables:find(mark .. "/", 1, true)
    end)
    if not ids[1] then
      return
    end
    child.run({ argv = lists.extend({ "sh", "-c", 'kill -9 "$@"', "sh" }, ids), cwd = "/" })
    moonlet.sleep(KILL_PAUSE)
  end
end

---Raises on failure.
---@param path string
function folders.remove_tree(path)
  if fs.stat(path, { follow = false }) and not fs.remove(path, { recursive = true }) then
    -- Some tools, such as Go's, make their folders read-only.
    child.run({ argv = { "chmod", "-R", "u+rwX", path }, cwd = "/" })
    local is_removed, why = fs.remove(path, { recursive = true })
    if not is_removed then
      error(why, 0)
    end
  end
end

---While their folder is there, every run has to look into it.
function folders.tidy()
  local lock <close> = lock_all(0)
  if lock then
    fs.remove(folders.top())
  end
end

---For one who holds its lock.
---@param folder string
function folders.remove(folder)
  folders.end_processes(folder)
  fs.remove(folder .. "/kept.json")
  -- Large copies take many seconds, mostly spent waiting for the disk.
  local removals = {}
  for _, name in ipairs(fs.list(folder, { mark_folders = true }) or {}) do
    local argv = { "rm", "-rf", folder .. "/" .. name:gsub("/$", "") }
    removals[#removals + 1] = name:find("/$") and moonlet.process({ argv = argv, cwd = "/", stderr = "null" })
      or nil
  end
  for _, removal in ipairs(removals) do
    local _ <close> = removal
    removal:wait()
  end
  local is_removed, why = pcall(folders.remove_tree, folder)
  if not is_removed then
    warn("a copy of the workspace can't be removed: ", why)
  end
  folders.tidy()
end

---Removes what a killed moonlet has left, and what was kept long ago.
---@param is_outdated? fun(folder: string): boolean says which further kept ones go
function folders.sweep(is_outdated)
  local due = {}
  do
    local _ <close> = lock_all()
    for _, folder in ipairs(folders.all()) do
      local kept = fs.stat(folder .. "/kept.json")
      local is_due = not kept
        or kept.modified < moonlet.now() - KEPT_SECONDS
        or is_outdated and is_outdated(folder)
      due[folder] = is_due and fs.lock(folder .. "/lock", { timeout = 0 }) or nil
    end
    fs.remove(folders.top())
  end
  for folder, lock in pairs(due) do
    local _ <close> = lock
    folders.remove(folder)
  end
end

return folders
