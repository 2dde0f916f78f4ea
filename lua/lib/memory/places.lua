-- Where memory files are.

local NAMES = { "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md" }
---The state key for the subfolders whose memory an agent has been given.
local TOUCHED = "memory_folders"

---@class memory.Place
---@field path string
---@field owner "user"|"project"|"notes"

local paths = moonlet.paths

local places = {}

---@param found memory.Place[]
---@param path string
---@param owner "user"|"project"|"notes"
local function add(found, path, owner)
  found[#found + 1] = moonlet.fs.stat(path) and { path = path, owner = owner } or nil
end

---@param folder string
---@param found memory.Place[]
---@return memory.Place[] found
local function add_folder(folder, found)
  for _, name in ipairs(NAMES) do
    add(found, folder .. "/" .. name, "project")
  end
  return found
end

---@return string[] folders from the repository's root down to the workspace
function places.project_folders()
  local folders = { paths.repo or paths.workspace }
  for name in paths.workspace:sub(#folders[1] + 1):gmatch("[^/]+") do
    folders[#folders + 1] = folders[#folders] .. "/" .. name
  end
  return folders
end

---@param scope "private"|"global"
---@return string path
function places.notes(scope)
  local root = paths.repo or paths.workspace
  local name = ("%s-%s"):format(root:match("[%w_-]*$"):sub(-40), moonlet.hash(root):sub(1, 8))
  return ("%s/notes/%s.md"):format(paths.state, scope == "global" and "global" or name)
end

---The files that exist, in groups that each share a size limit: those of every session, then each subfolder's.
---@param agent moonlet.Agent
---@return memory.Place[][]
function places.all(agent)
  local found = {}
  add(found, paths.config .. "/AGENTS.md", "user")
  add(found, paths.config .. "/CLAUDE.md", "user")
  if paths.home then
    add(found, paths.home .. "/.claude/CLAUDE.md", "user")
  end
  add(found, places.notes("global"), "notes")
  add(found, places.notes("private"), "notes")
  for _, folder in ipairs(places.project_folders()) do
    add_folder(folder, found)
  end
  local groups = { found[1] and found }
  for _, folder in ipairs(agent:state(TOUCHED) or {}) do
    groups[#groups + 1] = add_folder(folder, {})
  end
  return groups
end

---Notes the subfolders above a file that have memory of their own.
---@param agent moonlet.Agent
---@param path string
---@return true? has_new_ones
function places.touch(agent, path)
  local folder, has_new_ones = paths.workspace, nil
  local below = path:sub(1, #folder + 1) == folder .. "/" and path:sub(#folder + 2) or ""
  for name in below:gmatch("([^/]+)/") do
    folder = folder .. "/" .. name
    if add_folder(folder, {})[1] then
      local touched, is_known = agent:state(TOUCHED) or {}, false
      for _, known in ipairs(touched) do
        is_known = is_known or known == folder
      end
      if not is_known then
        touched[#touched + 1], has_new_ones = folder, true
        agent:append({ type = "state", key = TOUCHED, value = touched })
      end
    end
  end
  return has_new_ones
end

return places
