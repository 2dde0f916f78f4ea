-- The life of the `moonlet` command: load, hand over to a front end, end.

local api = require("runtime.api")
local display = require("runtime.display")
local errors = require("runtime.errors")
local loader = require("runtime.loader")
local native = require("native")
local operations = require("runtime.operations")
local paths = require("runtime.paths")
local stdio = require("runtime.stdio")
local tasks = require("runtime.tasks")

local EXIT_FAILED, EXIT_USAGE = 1, 2
local LAST_FLUSH_TIMEOUT = 2

---@param text string
local function say(text)
  native.screen_write(native.screen_clean(native.masked(text)) .. "\n")
end

display.on_unshown(function(event)
  if event.type == "print" then
    say(event.text)
  elseif event.type == "notice" then
    say("moonlet: " .. event.text)
  end
end)

operations.define("main", "value", function(event)
  local problem = event.problem or event.failures[1] or 'no front end is loaded; check the "disable" setting'
  say("moonlet: " .. problem)
  return EXIT_USAGE
end)

---@type runtime.Task
local main
---@type integer?
local signal_code

operations.define("signal", nil, function(event)
  if event.exit_code then
    signal_code = event.exit_code
    main:cancel()
  end
end)

tasks.on_signal(function(name, exit_code)
  tasks.spawn(function()
    local handled, problem = errors.try(operations.call, "signal", { name = name, exit_code = exit_code })
    if not handled then
      say("moonlet: " .. problem)
      signal_code = exit_code
      main:cancel()
    end
  end)
end)

---@param argv string[]
---@param program? string
---@return integer exit_code
return function(argv, program)
  api.arguments = table.move(argv, 1, #argv, 1, {})
  api.paths.program = program
  local _ <close> = tasks.defer(paths.remove_temporary_outputs)
  return tasks.run(function()
    main = tasks.spawn(function()
      local load = loader.boot({ argv = argv })
      -- In a script, a signal that finds bundled code busy can simply end the process.
      if api.term.interactive then
        tasks.guard()
      end
      local problem = load.problems[1] and table.concat(load.problems, "\n")
      return operations.call("main", { words = load.words, problem = problem, failures = load.failures })
    end)
    local code, problem = main:wait()
    if problem and not signal_code then
      say("moonlet: " .. problem)
    end
    loader.run_exit_layers("exit")
    stdio.flush(LAST_FLUSH_TIMEOUT)
    if signal_code then
      return signal_code
    end
    return (math.tointeger(code) or EXIT_FAILED) & 0xFF
  end)
end
