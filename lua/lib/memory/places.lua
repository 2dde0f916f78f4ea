-- Where memory files are.

local NAMES = { "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md" }
---The state key for the subfolders, and the rules for some files, that an agent has been given.
local TOUCHED = "memory_touched"

---@class memory.Place
---@field path string
---@field owner "user"|"project"|"notes"
---@field globs? string[] the files that it is for
---@field base? string the folder from which those start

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

---The rules that are only for some files, by path, as `places.all` last found them.
---@type table<string, memory.Place>
local limited_rules = {}

---@param found memory.Place[]
---@param folder string
---@param owner "user"|"project"
local function add_rules(found, folder, owner)
  local rules, base = folder .. "/.claude/rules", owner == "user" and paths.project or folder
  for _, rule in ipairs(moonlet.fs.stat(rules) and require("memory.rules")(rules, owner, base) or {}) do
    if rule.globs then
      limited_rules[rule.path] = rule
    else
      found[#found + 1] = rule
    end
  end
end

---The files that exist, in groups that each share a size limit: those of every session, then each subfolder's.
---@param agent moonlet.Agent
---@return memory.Place[][]
function places.all(agent)
  local found = {}
  limited_rules = {}
  add(found, paths.config .. "/AGENTS.md", "user")
  add(found, paths.config .. "/CLAUDE.md", "user")
  if paths.home then
    add(found, paths.home .. "/.claude/CLAUDE.md", "user")
    add_rules(found, paths.home, "user")
  end
  add(found, places.notes("global"), "notes")
  add(found, places.notes("private"), "notes")
  for _, folder in ipairs(places.project_folders()) do
    add_rules(add_folder(folder, found), folder, "project")
  end
  local groups, rules = { found[1] and found }, {}
  for _, path in ipairs(agent:state(TOUCHED) or {}) do
    rules[#rules + 1] = limited_rules[path]
    groups[#groups + 1] = not limited_rules[path] and add_folder(path, {}) or nil
  end
  groups[#groups + 1] = rules[1] and rules
  return groups
end

---@param folder string
---@param path string
---@return string relative empty if the path is not inside
local function below(folder, path)
  return path:sub(1, #folder + 1) == folder .. "/" and path:sub(#folder + 2) or ""
end

---Notes the memory that comes with a file: that of the subfolders above it, and the rules that match it.
---@param agent moonlet.Agent
---@param path string
---@return true? has_new_ones
function places.touch(agent, path)
  local folder, due = paths.workspace, {}
  for name in below(folder, path):gmatch("([^/]+)/") do
    folder = folder .. "/" .. name
    if not moonlet.fs.stat(folder) then
      break
    end
    due[#due + 1] = add_folder(folder, {})[1] and folder
  end
  for _, rule in pairs(limited_rules) do
    local relative = below(rule.base, path)
    for _, glob in ipairs(relative ~= "" and rule.globs or {}) do
      due[#due + 1] = moonlet.text.glob(glob:gsub("^%.?/", ""), relative) and rule.path or nil
    end
  end
  table.sort(due)
  local touched, is_known, has_new_ones = due[1] and agent:state(TOUCHED) or {}, {}, nil
  for _, known in ipairs(touched) do
    is_known[known] = true
  end
  for _, place in ipairs(due) do
    if not is_known[place] then
      touched[#touched + 1], is_known[place], has_new_ones = place, true, true
    end
  end
  if has_new_ones then
    agent:append({ type = "state", key = TOUCHED, value = touched })
  end
  return has_new_ones
end

return places
