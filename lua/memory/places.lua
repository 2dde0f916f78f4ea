-- Where memory files are.

local NAMES = { "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md" }
for _, name in ipairs(require("other_agents.api").files.memory) do
  table.insert(NAMES, name)
end
---Only from the project's root down to the workspace: further down, a docs/agents.md is a page about agents.
local RARER_NAMES = { "agents.md", "claude.md", ".moonlet/AGENTS.md", ".claude/AGENTS.md" }
local NAMES_ABOVE = { "AGENTS.md", "CLAUDE.md" }
---The state key for the subfolders, and the rules for some files, that an agent has been given.
local TOUCHED = "memory_touched"

---@class memory.Place
---@field path string
---@field owner "user"|"project"|"notes"
---@field globs? string[] the files that it is for
---@field base? string the folder from which those start

local paths = moonlet.paths

local places = {}

---@param agent moonlet.Agent
---@return string[] paths
local function touched_by(agent)
  local touched = agent:state(TOUCHED) or {}
  for index, path in ipairs(touched) do
    touched[index] = require("project.api").from_log(path)
  end
  return touched
end

---@param found memory.Place[]
---@param path string
---@param owner "user"|"project"|"notes"
local function add(found, path, owner)
  local stat = moonlet.fs.stat(path, { follow = false })
  if stat and stat.kind == "link" and not moonlet.fs.stat(path) then
    local warning = "%s is a link to %s, which can't be reached; it is left out of memory"
    require("std.once").warn(warning:format(path, stat.target))
  elseif stat then
    table.insert(found, { path = path, owner = owner })
  end
end

---A worktree lacks the files that are not committed, such as CLAUDE.local.md.
---@param path string
---@return string
local function own_or_original(path)
  local is_missing = paths._stand_in and not moonlet.fs.stat(path)
  return is_missing and require("project.api").in_original(path) or path
end

---@param folder string
---@param found memory.Place[]
---@param names string[]
---@param lacks_claude? boolean it is known to have no `.claude`
---@return memory.Place[] found
local function add_folder(folder, found, names, lacks_claude)
  for _, name in ipairs(names) do
    if not (lacks_claude and name:find("^%.claude/")) then
      add(found, own_or_original(folder .. "/" .. name), "project")
    end
  end
  return found
end

---Users' scripts know it by this name.
---@return string[] folders from the repository's root down to the workspace
function places.project_folders()
  return require("project.api").folders()
end

---@param scope "private"|"global"
---@return string path
function places.notes(scope)
  if scope == "global" then
    return paths.state .. "/notes/global.md"
  end
  -- Stored notes are found by this name, so it must never change.
  local place = require("project.api").original()
  local root = place.repo or place.workspace
  return ("%s/notes/%s-%s.md"):format(
    paths.state,
    root:match("[%w_-]*$"):sub(-40),
    moonlet.hash(root):sub(1, 8)
  )
end

---The rules that are only for some files, by path, as `places.all` last found them.
---@type table<string, memory.Place>
local limited_rules = {}

---@param found memory.Place[]
---@param folder string
---@param owner "user"|"project"
local function add_rules(found, folder, owner)
  local rules = own_or_original(folder .. "/.claude/rules")
  if not moonlet.fs.stat(rules) then
    return
  end
  local base = owner == "user" and paths.project or folder
  for _, rule in ipairs(require("memory.rules")(rules, owner, base)) do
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
  if paths.home and moonlet.fs.stat(paths.home .. "/.claude") then
    add(found, paths.home .. "/.claude/CLAUDE.md", "user")
    add_rules(found, paths.home, "user")
  end
  add(found, places.notes("global"), "notes")
  add(found, places.notes("private"), "notes")
  local around = not paths.repo and require("project.api").folders_around() or {}
  -- The home folder is no part of the project, but people keep instructions there.
  if paths.home and (around[1] or ""):match("^(.+)/") == paths.home then
    add_folder(paths.home, found, NAMES_ABOVE)
  end
  for index = 1, #around - 1 do
    add_folder(around[index], found, NAMES_ABOVE)
  end
  for _, folder in ipairs(places.project_folders()) do
    local lacks_claude = not paths._stand_in and not moonlet.fs.stat(folder .. "/.claude")
    add_folder(folder, found, NAMES, lacks_claude)
    add_folder(folder, found, RARER_NAMES, lacks_claude)
    if not lacks_claude then
      add_rules(found, folder, "project")
    end
  end
  local groups, rules = {}, {}
  if found[1] then
    table.insert(groups, found)
  end
  for _, path in ipairs(touched_by(agent)) do
    if limited_rules[path] then
      table.insert(rules, limited_rules[path])
    else
      table.insert(groups, add_folder(path, {}, NAMES))
    end
  end
  if rules[1] then
    table.insert(groups, rules)
  end
  return groups
end

---@param folder string
---@param path string
---@return string relative empty if the path is not inside
local function below(folder, path)
  return path:sub(1, #folder + 1) == folder .. "/" and path:sub(#folder + 2) or ""
end

---@param rule memory.Place
---@param path string
---@return boolean
local function applies(rule, path)
  local relative = below(rule.base, path)
  for _, glob in ipairs(rule.globs) do
    if relative ~= "" and moonlet.text.glob(glob:gsub("^%.?/", ""), relative) then
      return true
    end
  end
  return false
end

---@param path string
---@return string[] places the subfolders above a file that have memory, and the rules that match it
local function coming_with(path)
  local due = {}
  local folder = paths.workspace
  for name in below(folder, path):gmatch("([^/]+)/") do
    folder = folder .. "/" .. name
    if not moonlet.fs.stat(folder) then
      break
    elseif add_folder(folder, {}, NAMES)[1] then
      table.insert(due, folder)
    end
  end
  for _, rule in pairs(limited_rules) do
    if applies(rule, path) then
      table.insert(due, rule.path)
    end
  end
  table.sort(due)
  return due
end

---Notes the memory that comes with a file.
---@param agent moonlet.Agent
---@param path string
---@return boolean has_new_ones
function places.touch(agent, path)
  local due = coming_with(path)
  if not due[1] then
    return false
  end
  local touched = touched_by(agent)
  local is_known = {}
  for _, known in ipairs(touched) do
    is_known[known] = true
  end
  local has_new_ones = false
  for _, place in ipairs(due) do
    if not is_known[place] then
      table.insert(touched, place)
      has_new_ones = true
    end
  end
  if has_new_ones then
    agent:append({ type = "state", key = TOUCHED, value = touched })
  end
  return has_new_ones
end

return places
