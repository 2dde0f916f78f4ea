-- The folders around the workspace that may hold a project's files, and the settings of other agents there.

local paths = moonlet.paths

local around = {}

---Several features ask at every start.
---@type string[]
local found = {}

---@param path string
---@param folder string
---@return string? rest of the path, if it is in the folder
local function below(path, folder)
  return (path .. "/"):sub(1, #folder + 1) == folder .. "/" and path:sub(#folder + 1) or nil
end

---@param path string
---@return string path its counterpart in the worktree or copy that this process works in, if there is one
function around.in_copy(path)
  local stand_in = paths._stand_in
  -- The copy may itself be below the original, as when that is the home folder.
  local rest = stand_in and not below(path, stand_in.root) and below(path, stand_in.original_root)
  return stand_in and rest and stand_in.root .. rest or path
end

---@param path string
---@return string path its counterpart in the user's own checkout, if this process works in a worktree or copy
function around.in_original(path)
  local rest = paths._stand_in and below(path, paths._stand_in.root)
  return rest and paths._stand_in.original_root .. rest or path
end

---@return { workspace: string, repo?: string, project: string } place whose settings and memory count
function around.original()
  return paths._stand_in and paths._stand_in.original or paths
end

---@return string path of the `.moonlet` that is in force
function around.settings_folder()
  return around.original().project .. "/.moonlet"
end

---@param place { workspace: string, repo?: string }
---@return string[]
local function down_to(place)
  local folders = { place.repo or place.workspace }
  for name in place.workspace:sub(#folders[1] + 1):gmatch("[^/]+") do
    folders[#folders + 1] = folders[#folders] .. "/" .. name
  end
  return folders
end

---@return string[] folders from the repository's root down to the workspace
function around.in_repository()
  return down_to(paths)
end

---Where a project's settings and skills may be. Without git, a project ends below the home folder, or below a folder
---in which anyone may write.
---@return string[] folders down to the workspace
function around.all()
  local place = around.original()
  if found[#found] == place.workspace then
    return found
  end
  local folders = down_to(place)
  local parent = paths.home
    and not place.repo
    and place.workspace ~= paths.home
    and place.workspace:match("^(.+)/")
  while parent and parent ~= paths.home and (moonlet.fs.stat(parent) or { mode = 2 }).mode & 2 == 0 do
    table.insert(folders, 1, parent)
    parent = parent:match("^(.+)/")
  end
  found = folders
  return folders
end

---@class project.SettingsFile
---@field path string
---@field folder? string that holds its `.claude` or `.kuncode`, if it is a project's

---@return project.SettingsFile[] files with other agents' permissions and hooks: the user's, then the project's
function around.other_settings()
  local files = {}
  local function add(parent, name, folder)
    local path = parent .. name
    files[#files + 1] = moonlet.fs.stat(path) and { path = path, folder = folder } or nil
  end
  if paths.home then
    add(paths.home, "/.claude/settings.json")
  end
  for _, folder in ipairs(around.all()) do
    if folder ~= paths.home then
      add(folder, "/.claude/settings.json", folder)
    end
    add(folder, "/.claude/settings.local.json", folder)
    add(folder, "/.kuncode/settings.json", folder)
  end
  return files
end

return around
