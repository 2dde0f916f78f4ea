-- Registers the core tools, which do their work in Rust on other threads.

local command_folder = require("runtime.command_folder")
local display = require("runtime.display")
local native = require("native")
local operations = require("runtime.operations")
local paths = require("runtime.paths")
local registry = require("runtime.registry")
local settings = require("runtime.settings")
local tasks = require("runtime.tasks")
local tools = require("runtime.tools")

local core_tools = {}

local WRITERS = { write_file = true, edit_file = true, apply_patch = true }
---With a path after it, the key under which a session remembers what the agent has seen of that file.
local STAMP_KEY = "file:"

---The arguments that the Rust takes for a patch.
---@param input any
---@return { sections?: runtime.Section[], paths: string[], problem?: string }
local function read_patch(input)
  local patch = require("runtime.patch")
  local sections, problem = patch.parse(input)
  return { sections = sections, paths = patch.paths(sections), problem = problem }
end

---@param name string
---@param args table
---@param call moonlet.Call
---@return native.ToolCall
local function tool_call(name, args, call)
  local patch, stamps = name == "apply_patch" and read_patch(args.input), {}
  for _, written in ipairs(patch and patch.paths or { args.path }) do
    local path = paths.resolve(written)
    stamps[path] = call.agent:state(STAMP_KEY .. path)
  end
  return {
    args = patch or args,
    workspace = paths.known.workspace,
    outputs = paths.known.outputs,
    output_limit = call.output_limit,
    hidden = call.hidden,
    encoding = settings.values.encoding,
    stamps = stamps,
  }
end

---@param name string
---@return fun(args: table, call: moonlet.Call): moonlet.Result?, string?
local function file_tool(name)
  return function(args, call)
    if (args.path or ""):find("^bundled:") then
      return nil,
        args.path
          .. ": bundled files can't be changed or searched, and reading one needs a script that offers it"
    end
    local given = tool_call(name, args, call)
    local result, stamps, picture = tasks.await(native.run_tool(name, given))
    if not result then
      return nil, stamps
    elseif picture then
      require("runtime.image").attach(result, picture)
    end
    for path, stamp in pairs(stamps) do
      if stamp ~= given.stamps[path] then
        call.agent:append({ type = "state", key = STAMP_KEY .. path, value = stamp })
      end
    end
    return result
  end
end

---@param args table
---@param call moonlet.Call
---@return moonlet.Result?, string?
local function bash(args, call)
  if args.background or args.terminal then
    return nil,
      "Background jobs are not available here. End the command with & and send its output to a file."
  end
  local folder, refusal = command_folder.choose(call)
  if not folder then
    return nil, refusal
  end
  local event = native.bash_process(args, folder)
  event.call = call
  local shell, why = operations.call("process", event)
  if not shell then
    return nil, why
  end
  local promise, printed_so_far =
    native.collect_bash(shell.child, shell.source, tool_call("bash", args, call))
  local result, problem
  local _ <close> = tasks.defer(function()
    if not result then
      call.interrupted_text = printed_so_far()
    end
  end)
  result, problem = tasks.await(promise, nil, function(text)
    display.show({ type = "progress", agent = call.agent, call = call, text = text })
  end)
  -- What the command left running with `&` lives until moonlet ends.
  shell.on_close = nil
  local note = command_folder.note(folder)
  if result and note then
    result.text = ("%s%s[%s]"):format(result.text, result.text:sub(-1) == "\n" and "" or "\n", note)
  end
  return result, problem
end

local ACCESS = {
  apply_patch = function(args)
    return { writes = read_patch(args.input).paths }
  end,
  bash = function(args)
    return { commands = args.command and command_folder.lines_to_judge(args.command) }
  end,
  grep = function(args)
    return { reads = not args.path and "." or nil }
  end,
}
ACCESS.list_dir = ACCESS.grep

---@type table<string, function>
local runners = { bash = bash }

function core_tools.register()
  settings.declare({
    name = "encoding",
    check = native.check_encoding,
    -- It is not `safe`: a wrong one garbles what is written, and disguises secrets so that they are not masked.
    placeholder = "NAME",
    description = "The encoding of files that are not UTF-8, such as gbk",
  })
  for _, tool in ipairs(native.json_decode(native.core_tools)) do
    runners[tool.name] = runners[tool.name] or file_tool(tool.name)
    tool.run, tool.access = runners[tool.name], ACCESS[tool.name]
    tools.define(tool)
  end
end

---The `details` that a core writer would give, or why it would fail, without writing.
---@param call moonlet.Call
---@return table? details
---@return string? problem
function core_tools.preview(call)
  if not WRITERS[call.name] then
    return nil, nil
  end
  local details, problem = tasks.await(native.preview_tool(call.name, tool_call(call.name, call.args, call)))
  -- A script's tool of that name may well succeed where ours would not.
  local is_ours = registry.find("tool", call.name).run == runners[call.name]
  return details, is_ours and problem or nil
end

return core_tools
