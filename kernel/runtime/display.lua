-- The `show` and `ask` operations, and what happens when no front end takes them.

local errors = require("runtime.errors")
local native = require("native")
local operations = require("runtime.operations")
local tasks = require("runtime.tasks")

local display = {}

---Gets what no layer has shown. The command line and the Rust API each set it.
---@type fun(event: table)
local fallback

---@param handler fun(event: table)
function display.on_unshown(handler)
  fallback = handler
end

operations.define("show", nil, function(event)
  fallback(event)
end)

operations.define("ask", "result", function()
  return nil, "there is nobody to ask"
end)

---@type table<string, true>
local reported = {}

---A layer that fails to draw must not end the run, so its error is reported, once.
---@param event table
function display.show(event)
  errors.expect(event, "table", "an event")
  event.agent = event.agent or tasks.context().agent
  if type(event.text) == "string" then
    event.text = native.masked(event.text)
  end
  if event.type == "text" and event.agent then
    event.agent.has_streamed = true
  end
  local shown, problem = errors.try(operations.call, "show", event)
  if not shown and not reported[problem] then
    reported[problem] = true
    fallback({ type = "notice", level = "error", text = native.masked(problem) })
  end
end

---`print` and `warn` may be called where waiting is impossible, but the layers may need to wait.
---@param event table
local function show_from_anywhere(event)
  if tasks.can_wait() then
    display.show(event)
  else
    tasks.spawn(function()
      display.show(event)
    end)
  end
end

---@param separator string
---@param ... any
---@return string
local function join(separator, ...)
  local words = table.pack(...)
  for index = 1, words.n do
    words[index] = tostring(words[index])
  end
  return table.concat(words, separator)
end

---@param ... any
function display.print(...)
  show_from_anywhere({ type = "print", text = join("\t", ...) })
end

---@param ... any
function display.warn(...)
  show_from_anywhere({ type = "notice", level = "warning", text = join("", ...) })
end

tasks.on_error(display.warn)

return display
