-- How much of the sandbox this system supports. Only starting something shows whether every part works.

local once = require("std.once")

---Each is a switch of Linux, the value with which it forbids namespaces, and one that allows them.
local SWITCHES = {
  { "kernel.apparmor_restrict_unprivileged_userns", "1", "0" },
  { "kernel.unprivileged_userns_clone", "0", "1" },
  { "user.max_user_namespaces", "0", "10000" },
}
local IN_A_CONTAINER = "allow user namespaces; for Docker, pass --security-opt seccomp=unconfined"
  .. " --security-opt apparmor=unconfined"

local support = {}

---@type string|false|nil, string|false|nil
local problem, isolation_problem

---@param limits moonlet.Sandbox
---@return string|false problem
function support.try(limits)
  local finished, why =
    require("std.child").run({ argv = { "/bin/sh", "-c", ":" }, cwd = "/", sandbox = limits, timeout = 30 })
  return not (finished and finished.code == 0)
    and (why or finished and finished.output or ""):gsub("^can't run /bin/sh: ", "")
end

---@return string|false problem why there is no sandbox
function support.problem()
  if problem == nil then
    problem = support.try({})
  end
  return problem
end

---Says so, once, if it is not.
---@return boolean
function support.is_available()
  if support.problem() then
    once.warn(("there is no sandbox here (%s), so commands need approval"):format(problem))
  end
  return not problem
end

---@return boolean
function support.is_isolated()
  if isolation_problem == nil then
    isolation_problem = support.problem() or support.try({ isolated = true, read_only = { "/bin/sh" } })
  end
  return not isolation_problem
end

---@return string sentence on why the sandbox has no namespaces, and how to get them
function support.lack_of_isolation()
  local remedy = moonlet.os == "linux" and IN_A_CONTAINER or "use Linux"
  for _, switch in ipairs(SWITCHES) do
    local name, forbids, allows = table.unpack(switch)
    if (moonlet.fs.read("/proc/sys/" .. name:gsub("%.", "/")) or ""):match("%d+") == forbids then
      remedy = ("run `sudo sysctl -w %s=%s`"):format(name, allows)
    end
  end
  local text = "the sandbox has no namespaces here (%s), so commands get no loopback and no named hosts, and git's"
    .. " hooks are not protected. To change that, %s"
  return text:format(isolation_problem, remedy)
end

return support
