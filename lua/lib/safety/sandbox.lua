-- What a command may do in the sandbox.

local places = require("safety.places")

local fs, paths = moonlet.fs, moonlet.paths

local DEVICES = { "/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts" }

local sandbox = {}

---@type string|false|nil
local problem

---Only starting something shows whether every part works here.
---@return string|false problem
local function probe()
  if problem == nil then
    local finished, why =
      require("child").run({ argv = { "/bin/sh", "-c", ":" }, sandbox = {}, timeout = 30 })
    problem = not (finished and finished.code == 0)
      and (why or finished and finished.output or ""):gsub("^can't run /bin/sh: ", "")
  end
  return problem
end

local has_warned = false

---Says so, once, if it is not.
---@return boolean
function sandbox.is_available()
  if probe() and not has_warned then
    has_warned = true
    warn(("there is no sandbox here (%s), so commands need approval"):format(problem))
  end
  return not problem
end

---@param call moonlet.Call
---@return boolean
function sandbox.asks_to_leave(call)
  return call.access.commands[1]:find("^%s*#%s*outside%-sandbox") ~= nil
end

---@param only_reads? boolean
---@return string[]
local function writable(only_reads)
  local list, own = { table.unpack(DEVICES) }, fs.resolve(os.getenv("TMPDIR") or "/tmp")
  for _, folder in ipairs({ own, fs.resolve("/tmp"), fs.resolve("/var/tmp"), fs.resolve("/dev/shm") }) do
    -- What is inside a writable folder can't be fenced off.
    local holds_ours = folder ~= own
      and (places.is_within(paths.config, folder) or places.is_within(paths.state, folder))
    list[#list + 1] = not (holds_ours or only_reads and places.is_within(paths.workspace, folder)) and folder
      or nil
  end
  for _, added in ipairs(only_reads and {} or { places.workspace(), moonlet.settings.sandbox_writable }) do
    for _, path in ipairs(added) do
      list[#list + 1] = fs.resolve(path)
    end
  end
  return list
end

---@param event moonlet.ProcessOptions
function sandbox.confine(event)
  local only_reads = event.call.only_reads
  if not probe() then
    event.sandbox =
      { writable = writable(only_reads), network = not only_reads and moonlet.settings.sandbox_network }
  end
end

return sandbox
