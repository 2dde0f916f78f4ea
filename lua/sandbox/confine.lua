-- What a command may do in the sandbox.

local mode = require("std.mode")
local support = require("sandbox.support")
local writable = require("sandbox.writable")

local paths, settings = moonlet.paths, moonlet.settings

local confine = { is_available = support.is_available }

---@param call moonlet.Call
---@return boolean
function confine.asks_to_leave(call)
  return call.access.commands[1]:find("^%s*#%s*outside%-sandbox") ~= nil
end

---@param limits moonlet.Sandbox
---@param event moonlet.ProcessOptions
local function isolate(limits, event)
  local powers = event.call.powers or require("sandbox.powers").survey()
  limits.isolated, limits.read_only = true, powers.protected_paths
  limits.writable[#limits.writable + 1] = powers.git_folder
  limits.hidden = require("project.api").places.own_key_files()
  if not limits.network then
    require("sandbox.proxy").point_to(event.env)
  end
end

---@param event moonlet.ProcessOptions
---@return moonlet.Sandbox
local function for_work(event)
  local limits = { writable = writable.all(), network = settings.sandbox_network }
  if support.is_isolated() then
    isolate(limits, event)
  elseif moonlet.os == "linux" or settings.sandbox_hosts[1] then
    require("std.once").warn(support.lack_of_isolation())
  end
  require("sandbox.caches").provide(limits, event)
  return limits
end

---@return moonlet.Sandbox
local function for_reading()
  local limits = { writable = writable.scratch(true) }
  -- Git LFS keeps temporary files there, even to show the status.
  local _, git = require("project.api").repository.folders(paths.workspace)
  if git and moonlet.fs.resolve(git .. "/lfs") == git .. "/lfs" then
    table.insert(limits.writable, git .. "/lfs")
  end
  return limits
end

---Starts a call's process, with no more power than it was allowed.
---@param event moonlet.ProcessOptions
---@param proceed function
---@return moonlet.Process?, string?
function confine.start(event, proceed)
  local call = assert(event.call)
  if call.leaves_sandbox or not (call.only_reads or mode.is_sandboxed(call.agent)) then
    return proceed(event)
  elseif not support.problem() then
    event.sandbox = call.only_reads and for_reading() or for_work(event)
    local line = event.sandbox.isolated and call.access and call.access.commands[1] or ""
    local refusal = line:find("git ") and require("sandbox.checkouts").refusal(line, event.sandbox)
    if refusal then
      require("std.once").warn(refusal)
      return nil, refusal
    end
    call.sandbox = event.sandbox
  elseif settings.sandbox and not call.only_reads then
    return nil,
      ("there is no sandbox to run it in (%s); switch the sandbox setting off"):format(support.problem())
  end
  return proceed(event)
end

return confine
