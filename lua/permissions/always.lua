-- The rule that the answer "always" saves. It never allows more than what the user saw, but for a runner's arguments.

local lists = require("std.lists")
local wrappers = require("permissions.shell.wrappers")

---What may stand before a runner to find it.
local LAUNCHERS = {
  "^uv run %-%-[%l-]+ %-%-[%l-]+ ",
  "^uv run %-%-[%l-]+ ",
  "^uv run ",
  "^poetry run ",
  "^pipenv run ",
  "^pdm run ",
  "^bundle exec ",
  "^npx ",
  "^bunx ",
  "^pnpm exec ",
  "^[%w_./-]*python[%d.]* %-m ",
  "^[%w_./-]*python[%d.]* %f[m]",
}
---These test, check or build the project. What their arguments select, the project's files decide.
local RUNNERS = lists.set([[
  ava ctest eslint flake8 golangci-lint jest mocha mypy phpunit pylint pyright pytest rspec rubocop tsc unittest vitest
]])
local TASKS =
  lists.set("bench build check clippy compile doc lint nextest test tests typecheck verify vet --test")
---These take one of the tasks above, or with `run` a script of the project's. The arguments of `make` are further tasks.
local TOOLS = lists.set(
  "biome bun cargo deno dotnet go gradle gradlew manage.py mix mvn mvnw node npm pnpm ruff swift yarn zig"
)
local RUNS_SCRIPTS = lists.set("bun npm pnpm yarn")
local GIT_ACTIONS = lists.set("add commit")

local always = {}

---@param line string
---@return string rule for that very text
function always.exactly(line)
  local trimmed = line:find("%S") and line:match("^%s*(.*%S)") or ":"
  return ("Bash(%s)"):format((trimmed:gsub("%*", "\\*")))
end

---@param raw string a command
---@return string? start up to where its arguments begin, if it is a runner
local function runner_in(raw)
  local rest = raw .. " "
  while rest:find("^[%u_]+=[%w_./:,-]* ") do
    rest = rest:match("^%S+ (.*)")
  end
  for _, launcher in ipairs(LAUNCHERS) do
    rest = rest:gsub(launcher, "")
  end
  local name, after_name = rest:gsub("^[%w_./-]*/", ""):match("^([%w_.-]+) (.*)")
  local task, after_task = (after_name or ""):match("^([%l-][%w:_-]*) (.*)")
  local arguments = RUNNERS[name] and after_name
    or (TOOLS[name] and TASKS[task] or name == "git" and GIT_ACTIONS[task]) and after_task
    or RUNS_SCRIPTS[name] and task == "run" and after_task:match("^%w[%w:_-]* (.*)")
  return arguments and raw:sub(1, #raw - #arguments) or nil
end

---Whether its own words say all that it does. Otherwise the same words do something else in another line.
---@param command shell.Command
---@return boolean
function always.stands_alone(command)
  local is_vague = wrappers.has(command.assignments, "dynamic") or wrappers.has(command.words, "dynamic")
  -- `tee` only copies what it is fed.
  return not is_vague and not (command.is_fed and wrappers.join(command.words):find("^tee ") == nil)
end

---@param raw string the command, as a rule would be matched against it
---@param command shell.Command
---@param has_moved boolean the line changes its folder
---@return string? rule nil if only one for the whole line would do
function always.rule_for(raw, command, has_moved)
  -- Who agreed to a trial has not agreed to the real thing.
  local is_trial = raw:find(" %-%-dry%-run")
    or raw:find("^git add .*%-%a*n%f[%A]")
    or raw:find(" %-%-help")
    or raw:find(" %-%-version")
  local runner = not is_trial and runner_in(raw)
  if runner then
    return ("Bash(%s *)"):format(runner)
  end
  return always.stands_alone(command) and not has_moved and always.exactly(raw) or nil
end

return always
