-- The folders around the workspace that may hold a project's files, and the settings of other agents there.

local paths = moonlet.paths

local around = {}

---Several features ask at every start.
---@type string[]
local found = {}

---@return string[] folders from the repository's root down to the workspace
function around.in_repository()
  local folders = { paths.repo or paths.workspace }
  for name in paths.workspace:sub(#folders[1] + 1):gmatch("[^/]+") do
    folders[#folders + 1] = folders[#folders] .. "/" .. name
  end
  return folders
end

---Where a project's settings and skills may be. Without git, a project ends below the home folder, or below a folder
---in which anyone may write.
---@return string[] folders down to the workspace
function around.all()
  if found[#found] == paths.workspace then
    return found
  end
  local folders = around.in_repository()
  local parent = paths.home
    and not paths.repo
    and paths.workspace ~= paths.home
    and paths.workspace:match("^(.+)/")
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
