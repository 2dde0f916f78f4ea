-- Running a command that the user gave, such as a goal's check. It needs no approval, but the sandbox holds.

---@class own_command.Options
---@field agent moonlet.Agent
---@field id string the call under which its progress is shown
---@field timeout number
---@field output_limit integer

---@param command string
---@param options own_command.Options
---@return moonlet.Result result as `bash` gives it
return function(command, options)
  local call = {
    id = options.id,
    name = "bash",
    args = { command = command, timeout = options.timeout },
    agent = options.agent,
    access = { readonly = false, reads = {}, writes = {}, commands = { command }, hosts = {} },
    output_limit = options.output_limit,
    nested = true,
  }
  local function run()
    local result, why = moonlet.find("tool", "bash").run(call.args, call)
    return result or { text = why, is_error = true }
  end
  return require("std.mode").is_sandboxed(call.agent) and require("sandbox.api").supervise(call, run) or run()
end
