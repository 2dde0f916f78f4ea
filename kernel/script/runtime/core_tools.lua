-- Registers the six core tools, which do their work in Rust on other threads.

local display = require("runtime.display")
local native = require("native")
local operations = require("runtime.operations")
local paths = require("runtime.paths")
local tasks = require("runtime.tasks")
local tools = require("runtime.tools")

local core_tools = {}

---The key under which a session remembers what a file was like when the agent last saw it.
---@param call moonlet.Call
---@return string
local function stamp_key(call)
  return "file:" .. paths.resolve(call.args.path or ".")
end

---@param call moonlet.Call
---@return table
local function job_for(call)
  return {
    args = call.args,
    workspace = paths.known.workspace,
    outputs = paths.known.outputs,
    output_limit = call.output_limit,
    hidden = call.hidden,
    stamp = call.agent:state(stamp_key(call)),
  }
end

---@param name string
---@return fun(args: table, call: moonlet.Call): moonlet.Result?, string?
local function file_tool(name)
  return function(args, call)
    if (args.path or ""):find("^bundled:") then
      return nil,
        args.path .. ": bundled files can't be changed or searched, and are read only in the full profile"
    end
    local job = job_for(setmetatable({ args = args }, { __index = call }))
    local result, stamp = tasks.await(native.run_tool(name, job))
    if result and stamp and stamp ~= job.stamp then
      call.agent:append({ type = "state", key = stamp_key(job), value = stamp })
    end
    return result, stamp
  end
end

---@param args table
---@param call moonlet.Call
---@return moonlet.Result?, string?
local function bash(args, call)
  if args.background then
    return nil,
      "Background jobs are not available here. End the command with & and send its output to a file."
  end
  local event = native.bash_process(args, paths.known.workspace)
  event.call = call
  local shell, why = operations.call("process", event)
  if not shell then
    return nil, why
  end
  local job = job_for(call)
  job.args = args
  local result, problem = tasks.await(native.collect_bash(shell.child, shell.source, job), nil, function(text)
    display.show({ type = "progress", agent = call.agent, call = call, text = text })
  end)
  -- What the command left running with `&` lives until moonlet ends.
  shell.on_close = nil
  return result, problem
end

local ACCESS = {
  bash = function(args)
    return { commands = args.command }
  end,
  grep = function(args)
    return { reads = not args.path and "." or nil }
  end,
}
ACCESS.list_dir = ACCESS.grep

function core_tools.register()
  local definitions, readonly = native.core_tools()
  for index, tool in ipairs(definitions) do
    tool.readonly, tool.access = readonly[index], ACCESS[tool.name]
    tool.run = tool.name == "bash" and bash or file_tool(tool.name)
    tools.define(tool)
  end
end

---The `details` that a core writer would give, without writing.
---@param call moonlet.Call
---@return table?
function core_tools.preview(call)
  local is_writer = call.name == "write_file" or call.name == "edit_file"
  return is_writer and tasks.await(native.preview_tool(call.name, job_for(call))) or nil
end

return core_tools
