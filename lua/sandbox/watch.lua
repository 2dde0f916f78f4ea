-- Telling the user when a command in the sandbox has changed something that would later run outside it.

local lists = require("std.lists")
local mode = require("std.mode")
local places = require("project.api").places
local repository = require("project.api").repository

local fs, paths = moonlet.fs, moonlet.paths

local MAX_FILES = 500
local MAX_BYTES = 256 * 1024

---@param root string
---@return string
local function fingerprint(root)
  local marks, waiting = {}, { root }
  for index, path in ipairs(waiting) do
    local stat = fs.stat(path) or {}
    local content = stat.kind == "file" and fs.read(path, { limit = MAX_BYTES }) or ""
    marks[index] = table.concat(
      { path, stat.mode or "", moonlet.hash(content), #content == MAX_BYTES and stat.modified or "" },
      "\0"
    )
    for _, name in ipairs(stat.kind == "folder" and fs.list(path) or {}) do
      -- Git never runs its samples, and reading them would double the cost of a command.
      local is_watched = #waiting < MAX_FILES and not name:find("%.sample$")
      waiting[#waiting + 1] = is_watched and path .. "/" .. name or nil
    end
  end
  return moonlet.hash(table.concat(marks))
end

---@param git? string the repository's folder, if that is at hand
---@return string[]
local function watched(git)
  git = git or select(2, repository.folders(paths.workspace)) or paths.workspace .. "/.git"
  local list = {
    git .. "/config",
    git .. "/hooks",
    git .. "/commondir",
    paths.project .. "/.moonlet",
    paths.project .. "/.mcp.json",
  }
  list[#list + 1] = paths._stand_in and require("project.api").settings_folder()
  list[#list + 1] = paths.project ~= paths.workspace and paths.workspace .. "/.moonlet" or nil
  list[#list + 1] = places.is_within(paths.config, paths.workspace) and paths.config or nil
  return list
end

---Compares with the last look, so a change by a background job is told too, though later.
---@param is_quiet? boolean the change was approved
---@param call? moonlet.Call that has just run; what it could not write needs no look
local function look(is_quiet, call)
  local before, now, changed = moonlet.store.watched, { workspace = paths.workspace }, {}
  local read_only = call and call.sandbox and call.sandbox.read_only or {}
  for _, path in ipairs(watched(call and call.powers and call.powers.git_folder)) do
    local is_fixed = before and lists.without({ path }, read_only)[1] == nil
    now[path] = is_fixed and before[path] or fingerprint(path)
    changed[#changed + 1] = before and before[path] ~= now[path] and places.shown(path) or nil
  end
  moonlet.store.watched = now
  if changed[1] and not is_quiet and before.workspace == now.workspace then
    warn(
      ("%s changed while commands ran in the sandbox. What is there can later run outside it, so check it."):format(
        table.concat(changed, ", ")
      )
    )
  end
end

-- A background job, or a command that was cancelled, may have changed something since. The layer outlives a reload.
moonlet.store.watch_layer = moonlet.store.watch_layer
  or moonlet.on("show", function(event, proceed)
    if event.type == "done" and moonlet.store.watched then
      look()
      moonlet.store.watched = mode.is_sandboxed(event.agent) and moonlet.store.watched or nil
    end
    return proceed(event)
  end, { order = "outer" })

---@param call moonlet.Call
---@param proceed function
---@return moonlet.Result
return function(call, proceed)
  local has_command = call.access.commands[1] ~= nil
  if not (has_command or call.access.writes[1] and moonlet.store.watched) then
    return proceed(call)
  end
  if not (has_command and moonlet.store.watched) then
    look()
  end
  local result = proceed(call)
  look(not has_command, call)
  return result
end
