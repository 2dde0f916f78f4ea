-- The files of a project that decide what runs outside the sandbox: git's hooks and settings, and .moonlet/.

local lists = require("std.lists")
local places = require("project.api").places
local repository = require("project.api").repository

local fs, paths = moonlet.fs, moonlet.paths

---In a git folder, these name programs, or lead to a folder that does.
local IN_GIT_FOLDER = { "config", "config.worktree", "commondir", "hooks" }
local MAX_INNER_FOLDERS = 500

local powers = {}

---@param path string
---@return string
local function read(path)
  return (fs.stat(path) or {}).kind == "file" and fs.read(path, { limit = 256 * 1024 }) or ""
end

---@param base string
---@param path? string
---@return string?
local function follow(base, path)
  return path and fs.resolve(path:find("^[/~]") and path or base .. "/" .. path)
end

---The repository's git folders, so that a commit works from a subfolder, a linked worktree or a submodule.
---A `.git` file can name any folder, so that one must point back.
---@return string[]
function powers.git_folders()
  local own, shared, root = repository.folders(paths.workspace)
  if not (own and shared) then
    return {}
  end
  local is_worktree = own:match("^(.*)/worktrees/[^/]+$") == shared
    and follow(own, read(own .. "/gitdir"):match("[^\r\n]+")) == root .. "/.git"
  local is_main = own == shared
    and (
      own == root .. "/.git"
      or follow(own, read(own .. "/config"):match("\n%s*worktree = ([^\r\n]+)")) == root
    )
  return (is_worktree or is_main) and { shared } or {}
end

---@param shared string
---@return string[] folders it, and the git folders of its worktrees and submodules
local function with_inner_folders(shared)
  local found, waiting = {}, { shared }
  for _, folder in ipairs(waiting) do
    local is_git = fs.stat(folder .. "/HEAD") ~= nil
    found[#found + 1] = is_git and folder or nil
    -- A submodule's name may have slashes.
    for _, parent in ipairs(is_git and { folder .. "/worktrees", folder .. "/modules" } or { folder }) do
      for _, name in ipairs(fs.list(parent, { mark_folders = true }) or {}) do
        local is_taken = name:find("/$") and #waiting < MAX_INNER_FOLDERS
        waiting[#waiting + 1] = is_taken and parent .. "/" .. name:sub(1, -2) or nil
      end
    end
  end
  return found
end

---@return string[] paths whether or not they exist
local function candidates()
  local list = { paths.project .. "/.moonlet", paths.workspace .. "/.moonlet" }
  local own, shared, root = repository.folders(paths.workspace)
  if not (shared and root) then
    return list
  end
  list[#list + 1] = own ~= root .. "/.git" and fs.stat(root .. "/.git").kind == "file" and root .. "/.git"
    or nil
  for _, folder in ipairs(with_inner_folders(shared)) do
    for _, name in ipairs(IN_GIT_FOLDER) do
      list[#list + 1] = folder .. "/" .. name
    end
  end
  for name, value in read(shared .. "/config"):gmatch('\n%s*(%a+)%s*=%s*"?([^"\r\n]+)') do
    local base = ({ hookspath = root, path = shared })[name:lower()]
    local path = base and follow(base, value)
    list[#list + 1] = path and not (places.is_within(paths.workspace, path) or path == "/dev/null") and path
      or nil
  end
  return list
end

---@param path string
---@return boolean
local function is_lifted(path)
  return lists.find(moonlet.settings.sandbox_writable, function(added)
    return fs.resolve(added) == fs.resolve(path)
  end) ~= nil
end

---@return string[] paths to keep read-only
function powers.protected()
  local list, seen = {}, {}
  local shared = powers.git_folders()[1]
  -- Only what exists can be protected, and git does not mind an empty one.
  if shared and not fs.stat(shared .. "/hooks", { follow = false }) and fs.stat(shared .. "/HEAD") then
    fs.mkdir(shared .. "/hooks")
  end
  for _, path in ipairs(candidates()) do
    local stat = not seen[path] and fs.stat(path, { follow = false })
    seen[path] = true
    if stat and not is_lifted(path) then
      list[#list + 1] = path
      list[#list + 1] = stat.kind == "link" and fs.resolve(path) or nil
    end
  end
  return list
end

---What does not exist can't be mounted. So if a command makes it, it is renamed, and then has no power.
---@return fun(): string[] disarm gives the new names
function powers.note_absent()
  local shared = powers.git_folders()[1]
  local absent = lists.filter(
    { paths.workspace .. "/.moonlet", shared and shared .. "/commondir" },
    function(path)
      return not (fs.stat(path, { follow = false }) or is_lifted(path))
    end
  )
  return function()
    local renamed = {}
    for _, path in ipairs(absent) do
      local aside = fs.stat(path, { follow = false }) and ("%s.planted-%s"):format(path, moonlet.random(2))
      renamed[#renamed + 1] = aside and os.rename(path, aside) and aside or nil
    end
    return renamed
  end
end

return powers
