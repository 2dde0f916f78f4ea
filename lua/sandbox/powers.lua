-- The files of a project that decide what runs outside the sandbox: git's hooks and settings, and .moonlet/.

local lists = require("std.lists")
local places = require("project.api").places
local repository = require("project.api").repository

local fs, paths = moonlet.fs, moonlet.paths
local read, follow = repository.read, repository.follow

---In a git folder, these name programs, or lead to a folder that does.
local IN_GIT_FOLDER = lists.set("config config.worktree commondir gitdir hooks hooks/")
local GITS_OWN = lists.set("branches/ info/ lfs/ logs/ objects/ refs/ reftable/ rr-cache/")
---One beyond these is read-only as a whole.
local MAX_INNER_FOLDERS = 500

---How things stand before a command.
---@class sandbox.Powers
---@field git_folder? string the repository's, which a commit writes to
---@field protected_paths string[] to keep read-only
---@field absent string[] would have power, but can't be mounted, as they don't exist

local powers = {}

---A `.git` file can name any folder, so that one must point back, as those of worktrees and submodules do.
---@param own string
---@param shared string
---@param root string
---@return boolean
local function belongs_to(own, shared, root)
  if own ~= shared then
    return own:match("^(.*)/worktrees/[^/]+$") == shared
      and follow(own, read(own .. "/gitdir"):match("[^\r\n]+")) == root .. "/.git"
  end
  return own == root .. "/.git"
    or follow(own, read(own .. "/config"):match("\n%s*worktree = ([^\r\n]+)")) == root
end

---A worktree that commands can write to has nothing left to protect, and they may remove it.
---@param folder string its git folder
---@return boolean
local function is_scratch_worktree(folder)
  local link = folder:find("/%.git/worktrees/[^/]+$") and read(folder .. "/gitdir"):match("[^\r\n]+")
  local root = (follow(folder, link) or ""):match("^(.+)/%.git$")
  local open = root and { paths.workspace, table.unpack(require("sandbox.writable").scratch()) }
  return root ~= nil and not places.is_within(paths.workspace, root) and places.holder(root, open) ~= nil
end

---A git folder is known by files that are protected, since a command could take away any other sign.
---@param top string
---@return string[] paths in it, and in the git folders of its worktrees and submodules
local function in_git_folders(top)
  local found, waiting = {}, { top }
  for _, folder in ipairs(waiting) do
    local names, has = fs.list(folder, { mark_folders = true }) or {}, {}
    for _, name in ipairs(names) do
      has[name] = true
    end
    local is_git = folder == top or has.config or has.commondir
    -- An empty one can be protected.
    if has.config and not (has.hooks or has["hooks/"]) then
      names[#names + 1] = fs.mkdir(folder .. "/hooks") and "hooks/"
    end
    for _, name in ipairs(is_scratch_worktree(folder) and {} or names) do
      local path = ("%s/%s"):format(folder, name:gsub("/$", ""))
      -- A submodule's name may have slashes.
      local leads_further = name:find("/$") and not (is_git and (GITS_OWN[name] or IN_GIT_FOLDER[name]))
      local is_past_limit = leads_further and #waiting >= MAX_INNER_FOLDERS
      found[#found + 1] = (is_git and IN_GIT_FOLDER[name] or is_past_limit) and path or nil
      waiting[#waiting + 1] = leads_further and not is_past_limit and path or nil
    end
  end
  return found
end

---@param shared string
---@param root string
---@return string[] paths of the hooks and the further settings that git's config names
local function named_in_config(shared, root)
  local found = {}
  for name, value in read(shared .. "/config"):gmatch('\n%s*(%a+)%s*=%s*"?([^"\r\n]+)') do
    local base = ({ hookspath = root, path = shared })[name:lower()]
    -- Husky's hooks only call those in the folder above.
    local named = value:gsub("/_$", "")
    local path = base and (named:find("^~") and fs.resolve(named) or follow(base, named))
    local is_inside = path
      and places.holder(path, { root, shared })
      and not places.is_within(paths.workspace, path)
    found[#found + 1] = is_inside and path or nil
  end
  return found
end

---@param path string
---@return boolean
local function is_lifted(path)
  return lists.find(moonlet.settings.sandbox_writable, function(added)
    return fs.resolve(added) == fs.resolve(path)
  end) ~= nil
end

---@param found sandbox.Powers
---@param path string
local function add(found, path)
  local stat = fs.stat(path, { follow = false })
  if is_lifted(path) then
    return
  end
  table.insert(stat and found.protected_paths or found.absent, path)
  -- A link is protected itself, and so is what it leads to.
  if stat and stat.kind == "link" and not path:find("/%.git$") then
    table.insert(found.protected_paths, fs.resolve(path))
  end
  for _, name in ipairs(path:find("/hooks$") and fs.list(path) or {}) do
    local target = not name:find("%.sample$") and fs.resolve(path .. "/" .. name)
    if target and not places.is_within(target, path) then
      table.insert(found.protected_paths, target)
    end
  end
end

---What is changed in a worktree or a copy is changed in the original later, so what has power there is protected here.
---@param found sandbox.Powers
local function add_counterparts(found)
  local project, place = require("project.api"), paths._stand_in.original
  local own, shared = repository.folders(place.workspace)
  local scripts = project.settings_folder()
  found.protected_paths[#found.protected_paths + 1] = fs.stat(scripts) and scripts
  if own and shared then
    if fs.stat(shared .. "/hooks") then
      add(found, shared .. "/hooks")
    end
    -- A worktree shares the git folder, in which these two say what the user's checkout holds.
    lists.extend(found.protected_paths, { own .. "/HEAD", fs.stat(own .. "/index") and own .. "/index" })
  end
  for _, path in ipairs(lists.extend({}, found.protected_paths)) do
    local is_gits = shared and places.is_within(path, shared)
    if not is_gits and project.in_copy(path) ~= path then
      add(found, project.in_copy(path))
    end
  end
end

---@return sandbox.Powers
function powers.survey()
  local found, candidates = { protected_paths = {}, absent = {} }, { paths.workspace .. "/.moonlet" }
  candidates[2] = paths.project ~= paths.workspace and paths.project .. "/.moonlet" or nil
  -- To drop a deny rule from these would need no trust.
  for _, file in ipairs(require("project.api").other_settings()) do
    table.insert(candidates, file.path)
  end
  local own, shared, root = repository.folders(paths.workspace)
  if own and shared and root then
    candidates[#candidates + 1] = own ~= root .. "/.git" and root .. "/.git" or nil
    if belongs_to(own, shared, root) then
      found.git_folder = shared
      -- Only what exists can be protected, and git does not mind an empty one.
      local is_absent = not fs.stat(own .. "/config.worktree", { follow = false })
      if is_absent and read(shared .. "/config"):lower():find("worktreeconfig") then
        fs.write(own .. "/config.worktree", "")
      end
      local inner = in_git_folders(shared)
      lists.extend(candidates, lists.without({ shared .. "/commondir" }, inner))
      lists.extend(lists.extend(candidates, inner), named_in_config(shared, root))
    elseif own == root .. "/.git" then
      lists.extend(candidates, in_git_folders(own))
    end
  end
  for _, path in ipairs(candidates) do
    add(found, path)
  end
  if paths._stand_in then
    add_counterparts(found)
  end
  return found
end

---Renames what a command has made in the place of one that was absent, so that it has no power.
---@param absent string[]
---@return string[] paths the new ones
function powers.disarm(absent)
  local renamed = {}
  for _, path in ipairs(absent) do
    local aside = fs.stat(path, { follow = false }) and ("%s.planted-%s"):format(path, moonlet.random(2))
    renamed[#renamed + 1] = aside and os.rename(path, aside) and aside or nil
  end
  return renamed
end

return powers
