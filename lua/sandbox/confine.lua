-- What a command may do in the sandbox.

local mode = require("std.mode")
local places = require("project.api").places

local fs, paths = moonlet.fs, moonlet.paths

local DEVICES = { "/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts" }
---A repository's settings could make git run programs, even to show its status.
local NO_MONITOR = "'core.fsmonitor=false'"
local TAME_GIT = NO_MONITOR .. " 'core.hooksPath=/dev/null' 'safe.bareRepository=explicit'"

local sandbox = {}

---@type string|false|nil
local problem

---Only starting something shows whether every part works here.
---@return string|false problem
local function probe()
  if problem == nil then
    local finished, why =
      require("std.child").run({ argv = { "/bin/sh", "-c", ":" }, cwd = "/", sandbox = {}, timeout = 30 })
    problem = not (finished and finished.code == 0)
      and (why or finished and finished.output or ""):gsub("^can't run /bin/sh: ", "")
  end
  return problem
end

---@param format string
---@param ... any
local function warn_once(format, ...)
  require("std.once").warn(format:format(...))
end

---Says so, once, if it is not.
---@return boolean
function sandbox.is_available()
  if probe() then
    warn_once("there is no sandbox here (%s), so commands need approval", problem)
  end
  return not problem
end

---@param call moonlet.Call
---@return boolean
function sandbox.asks_to_leave(call)
  return call.access.commands[1]:find("^%s*#%s*outside%-sandbox") ~= nil
end

---What is inside a writable folder can't be fenced off.
---@param folder string
---@return boolean
local function holds_ours(folder)
  return places.is_within(paths.config, folder) or places.is_within(paths.state, folder)
end

---@param only_reads? boolean
---@return string[]
local function writable(only_reads)
  local list, own = { table.unpack(DEVICES) }, fs.resolve(os.getenv("TMPDIR") or "/tmp")
  for _, folder in ipairs({ own, fs.resolve("/tmp"), fs.resolve("/var/tmp"), fs.resolve("/dev/shm") }) do
    local is_left_out = folder ~= own and holds_ours(folder)
      or only_reads and places.is_within(paths.workspace, folder)
    list[#list + 1] = not is_left_out and folder or nil
  end
  for _, added in ipairs(only_reads and {} or { places.workspace(), moonlet.settings.sandbox_writable }) do
    for _, path in ipairs(added) do
      local real = fs.resolve(path)
      -- A command may have put a link in the place of a workspace that is in a temporary folder.
      if path == paths.workspace and real ~= path then
        warn_once("the sandbox can't write to the workspace %s, because it now leads to %s", path, real)
      elseif fs.stat(path) then
        list[#list + 1] = real
      else
        warn_once("the sandbox can't write to %s, because it does not exist; create it first", path)
      end
    end
  end
  for _, folder in ipairs(only_reads and {} or list) do
    if holds_ours(folder) then
      warn_once(
        "the sandbox can write to %s, so a command could change moonlet's own settings or rules",
        folder
      )
    end
  end
  return list
end

---Starts a call's process, with no more power than it was allowed.
---@param event moonlet.ProcessOptions
---@param proceed function
---@return moonlet.Process?, string?
function sandbox.start(event, proceed)
  local call = assert(event.call)
  if call.tames_git or call.only_reads then
    event.env.GIT_CONFIG_PARAMETERS, event.env.GIT_OPTIONAL_LOCKS = TAME_GIT, "0"
  elseif call.runs_git then
    -- Another part of the line may be a commit, whose hooks must run.
    event.env.GIT_CONFIG_PARAMETERS, event.env.GIT_OPTIONAL_LOCKS = NO_MONITOR, "0"
  end
  if call.leaves_sandbox or not (call.only_reads or mode.is_sandboxed(call.agent)) then
    return proceed(event)
  elseif not probe() then
    local network = not call.only_reads and moonlet.settings.sandbox_network
    event.sandbox = { writable = writable(call.only_reads), network = network }
  elseif moonlet.settings.sandbox and not call.only_reads then
    return nil, ("there is no sandbox to run it in (%s); switch the sandbox setting off"):format(problem)
  end
  return proceed(event)
end

return sandbox
