-- /spec: Lua tests against a scripted model. docs/extending.md says how to write one.

local compile = require("extending.source")
local new_bench = require("extending.bench")

local TIMEOUT = 60

local spec = {}

---A task of its own, apart from the command's, gives each test a whole budget of turns.
---@param body function
---@return string? problem
local function attempt(body)
  local task <close> = moonlet.spawn(body, { detached = true })
  local _, problem = task:wait(TIMEOUT)
  return problem == "timeout" and ("it took over %d s"):format(TIMEOUT) or problem
end

---@param path string
---@param record fun(name: string, problem?: string)
local function run_file(path, record)
  local tests = {}
  local chunk, why = compile(path, {
    test = function(name, body)
      assert(type(name) == "string" and type(body) == "function", "test takes a name and a function")
      tests[#tests + 1] = { name = name, body = body }
    end,
  })
  why = why or attempt(function()
    assert(chunk)()
  end)
  if why or not tests[1] then
    return record(path, why or 'it has no test("name", function(t) ... end)')
  end
  for _, test in ipairs(tests) do
    local problem = attempt(function()
      local bench <close> = new_bench()
      test.body(bench)
      if bench.replies[1] then
        error(("%s:1: the model was never asked for %d of its replies"):format(path, #bench.replies), 0)
      end
    end)
    record(test.name, problem)
  end
end

---@param text string
---@return table?, string?
function spec.run(text)
  if text == "" then
    return nil
  end
  local stat, why = moonlet.fs.stat(text)
  if not stat then
    return { text = why, is_error = true, kind = "usage" }
  end
  local lines, passed, failed = {}, 0, 0
  local function record(name, problem)
    if problem then
      failed = failed + 1
      table.insert(lines, ("FAIL %s\n     %s"):format(name, problem:gsub("\n", "\n     ")))
    else
      passed = passed + 1
      table.insert(lines, "ok   " .. name)
    end
  end
  local path = moonlet.fs.resolve(text)
  if stat.kind == "folder" then
    for _, file in ipairs(moonlet.fs.walk(path, { glob = "*.lua", ignored = true }) or {}) do
      run_file(path .. "/" .. file, record)
    end
  else
    run_file(path, record)
  end
  lines[#lines + 1] = ("%d passed, %d failed"):format(passed, failed)
  local problem
  if failed > 0 then
    problem = "a spec failed"
  elseif passed == 0 then
    problem = text .. " has no .lua files"
  end
  return { text = table.concat(lines, "\n"), is_error = problem ~= nil, error = problem }
end

return spec
