-- What other features may ask of the sandbox. Each answer loads only what it needs.

local api = {}

---Says so, once, if it is not.
---@return boolean
function api.is_available()
  return require("sandbox.confine").is_available()
end

---Whether it has namespaces, and so a loopback and exceptions within the workspace.
---@return boolean
function api.is_isolated()
  return require("sandbox.support").is_isolated()
end

---Like `is_available`, for what does well enough without.
---@return boolean
function api.can_confine()
  return not require("sandbox.support").problem()
end

---@return string? sentence on what the sandbox lacks on this system, and how to get it
function api.shortfall()
  local support = require("sandbox.support")
  if support.problem() then
    local remedy =
      "use Linux 6.2 or later with landlock in the kernel's lsm= list, and in a container allow its calls"
    return ("there is none here (%s), so --auto asks before each command. To change that, %s"):format(
      support.problem(),
      remedy
    )
  end
  return not support.is_isolated() and support.lack_of_isolation() or nil
end

---@param call moonlet.Call
---@return boolean
function api.asks_to_leave(call)
  return require("sandbox.confine").asks_to_leave(call)
end

---Runs a command that does not pass the gate with the care that the `execute` layer takes.
---@param call moonlet.Call
---@param run fun(call: moonlet.Call): moonlet.Result
---@return moonlet.Result
function api.supervise(call, run)
  return require("sandbox.supervise")(call, run)
end

---Lets the user's programs reach a server in the sandbox.
---@param port integer
---@return string? report
---@return string? why
function api.forward(port)
  return require("sandbox.ports").publish(port)
end

---@return string sentence on what commands can reach
function api.describe_network()
  return require("sandbox.hosts").describe()
end

return api
