-- Starting another moonlet in a copy, so that it has this one's settings and scripts, and no others.

local folders = require("worktrees.copies.folders")
local lists = require("std.lists")

local fs, paths, settings = moonlet.fs, moonlet.paths, moonlet.settings

local launch = {}

---@param file string as an option names it
---@return string
local function from_start(file)
  return file:find("^/") and file or (paths.started_in or "") .. "/" .. file
end

---@return string? why
function launch.obstacle()
  if not paths.program then
    return "that needs the moonlet program, and this agent is embedded"
  elseif moonlet.store.works_in_copy_for_parent then
    return "this is a copy of the workspace already"
  end
  -- Leave to write a file is not leave to run it.
  for _, file in ipairs(settings.script) do
    local path = fs.resolve(from_start(file))
    local stat = moonlet.find("script", path) and fs.stat(path)
    if (not stat or stat.changed > moonlet.store.scripts_loaded_at) and not moonlet._read_pipe(file) then
      return file .. " has changed since it was loaded; /reload loads it again"
    end
  end
end

---@return string[] names of the project's scripts and settings that are in force
function launch.projects_parts()
  local parts = moonlet.json.array()
  for _, script in ipairs(moonlet.list("script")) do
    parts[#parts + 1] = script.origin == "project" and not (script.disabled or script.error) and script.name
      or nil
  end
  for _, setting in ipairs(moonlet.list("setting")) do
    -- A worker's command line adds to `disable`, which then no longer tells of the project.
    parts[#parts + 1] = setting.source == "project" and setting.name ~= "disable" and setting.name or nil
  end
  return parts
end

---@return table<string, any> values that may have changed since the start, such as the mode
function launch.plain_settings()
  local values = {}
  for name, value in pairs(settings) do
    if type(value) ~= "table" and type(value) ~= "function" then
      values[name] = value
    end
  end
  values.effort = moonlet.store.effort or values.effort
  return values
end

---It gets our own command line, whose task it passes over. The last --dir wins.
---@param copy worktrees.Copy
---@return moonlet.Process?, string?
function launch.start(copy)
  local argv = { paths.program }
  for _, word in ipairs(require("front.arguments_again")()) do
    if word == "--" then
      break
    end
    table.insert(argv, word)
  end
  -- Undo is this process's work, and its snapshot would be most of the other's memory.
  lists.extend(
    argv,
    { "--dir=" .. copy.workspace, moonlet.find("command", "undo") and "--disable=features/undo" or nil }
  )
  -- Model keys are withheld from a child unless they are named.
  local env = moonlet.env()
  env._MOONLET_WORKER, env[folders.MARK] = "1", copy.root
  return moonlet.process({
    argv = argv,
    cwd = paths.started_in and fs.stat(paths.started_in) and paths.started_in or "/",
    env = env,
    stdin = true,
    stderr = "pipe",
    detached = true,
  })
end

return launch
