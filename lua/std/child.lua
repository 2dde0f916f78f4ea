-- Running a program to its end, for its output.

local DEFAULT_TIMEOUT = 120
local DEFAULT_LIMIT = 1024 * 1024
---A background job may hold the pipes open, so reading stops this long after the program's exit.
local DRAIN_SECONDS = 1
local OPTIONS = require("std.lists").set(
  "input timeout limit argv command cwd env clear_env stdin stderr terminal sandbox detached call"
)

---@class child.Options: moonlet.ProcessOptions
---@field input? string for its standard input
---@field timeout? number
---@field limit? integer bytes kept of each output

---@class child.Finished
---@field code? integer nil if it timed out
---@field output string
---@field errors string empty unless `stderr` is "pipe"
---@field truncated boolean

local child = {}

---Reads on past the limit, so that the program never blocks on a full pipe.
---@param stream? moonlet.Stream
---@param limit integer
---@param fail fun(why: string)
---@return fun(): string, boolean finish
local function gather(stream, limit, fail)
  if not stream then
    return function()
      return "", false
    end
  end
  local parts, size = {}, 0
  local function read_all()
    local chunk, why = stream:read()
    while chunk do
      if size < limit then
        table.insert(parts, chunk:sub(1, limit - size))
      end
      size = size + #chunk
      chunk, why = stream:read()
    end
    return why
  end
  local reader = moonlet.spawn(function()
    local _, why = pcall(read_all)
    if why then
      fail(tostring(why))
    end
  end)
  return function()
    reader:wait(DRAIN_SECONDS)
    reader:cancel()
    return table.concat(parts), size > limit
  end
end

---@param options child.Options
---@return child.Finished?, string?
function child.run(options)
  if type(options) ~= "table" or options[1] then
    error('run takes options, as in run { argv = { "ls", "-l" } }', 0)
  end
  -- A name that is like none of ours may be meant for a `process` layer.
  for name in pairs(options) do
    local suggestion = OPTIONS[name] and "" or moonlet.text.suggest(name, OPTIONS)
    if suggestion ~= "" then
      error(('run: unknown option "%s"%s'):format(name, suggestion), 0)
    end
  end
  options.stdin = options.input ~= nil
  local process <close>, why = moonlet.process(options)
  if not process then
    return nil, why
  end
  local limit = options.limit or DEFAULT_LIMIT
  local failure
  -- With nobody reading, the program would block until its time is up.
  local function fail(problem)
    failure = failure or problem
    process:close()
  end
  local finish_output = gather(process, limit, fail)
  local finish_errors = gather(process.stderr, limit, fail)
  if options.input then
    process:write(options.input)
    process:shutdown()
  end
  local code = process:wait(options.timeout or DEFAULT_TIMEOUT)
  if not code then
    process:close()
  end
  local output, is_output_cut = finish_output()
  local errors, are_errors_cut = finish_errors()
  if failure then
    return nil, "can't read the program's output: " .. failure
  end
  return { code = code, output = output, errors = errors, truncated = is_output_cut or are_errors_cut }
end

return child
