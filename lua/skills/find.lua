-- Finding skills, commands and subagent types.

---@class skills.Folder
---@field path string
---@field origin "user"|"project"

local paths = moonlet.paths

---Weakest first.
---@type skills.Folder[]
local roots = {}
local seen = {}

---@param path string
---@param origin "user"|"project"
local function add(path, origin)
  if not seen[path] and moonlet.fs.stat(path) then
    seen[path] = true
    table.insert(roots, { path = path, origin = origin })
  end
end

if paths.home then
  add(paths.home .. "/.claude", "user")
  add(paths.home .. "/.agents", "user")
end
for _, pack in ipairs(moonlet.fs.list(paths.config .. "/packs") or {}) do
  if not pack:find("^%.") then
    add(paths.config .. "/packs/" .. pack, "user")
  end
end
add(paths.config, "user")
for _, folder in ipairs(require("project.api").folders()) do
  for _, name in ipairs({ "/.claude", "/.agents", "/.moonlet" }) do
    add(folder .. name, "project")
  end
end

---The reader is loaded only if there is something to read.
---@param kind "skills"|"commands"|"agents"
---@return skills.Definition[] definitions the project's first; of two with one name, the nearer
return function(kind)
  local folders = {}
  for index = #roots, 1, -1 do
    local path = roots[index].path .. "/" .. kind
    if moonlet.fs.stat(path) then
      table.insert(folders, { path = path, origin = roots[index].origin })
    end
  end
  if not folders[1] then
    return {}
  end
  return require("skills.definitions").in_folders(kind, folders)
end
