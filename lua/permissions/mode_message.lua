-- What the model is told about the mode. It is a message, since the system prompt never changes.

local mode = require("std.mode")

local RULES = {
  plan = " Nothing can change, and only read-only commands run.",
  ["dont-ask"] = " A call that would need approval is refused.",
}
local PLAN = " Look into the task, then answer with a plan for the user to approve."
local SANDBOX = " Commands run in a sandbox: they write only to the workspace and temporary folders%s. If one needs"
  .. " more, make its first line `# outside-sandbox: WHY`, and the user is asked."

---@param agent moonlet.Agent
---@return string text
---@return boolean is_binding whether it says more than the mode's name
return function(agent)
  local name = mode.of(agent)
  local has_sandbox = name ~= "plan" and mode.is_sandboxed(agent) and require("sandbox.api").is_available()
  local rules = (RULES[name] or "")
    .. (name == "plan" and not agent.options.parent and PLAN or "")
    .. (has_sandbox and SANDBOX:format(require("sandbox.api").describe_network()) or "")
  return ("The mode is now %s.%s"):format(name, rules), rules ~= ""
end
