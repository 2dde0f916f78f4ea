-- Git for work that takes several calls: a failure raises, in git's own words.

local std_git = require("std.git")

local MAX_OUTPUT = 32 * 1024 * 1024
local MAX_ERROR_BYTES = 600
local TIMEOUT = 3600

---@class worktrees.Git
---@field cwd string
---@field env? table<string, string>
local Git = {}
Git.__index = Git

---@param cwd string
---@param env? table<string, string> with a `GIT_DIR`, that folder's filters and merge drivers run
---@return worktrees.Git
function Git.new(cwd, env)
  return setmetatable({ cwd = cwd, env = env }, Git)
end

---Raises only if git can't be started.
---@param args string[]
---@param input? string
---@return child.Finished
function Git:run(args, input)
  local options = { args = args, cwd = self.cwd, env = self.env, input = input }
  options.limit, options.timeout = MAX_OUTPUT, TIMEOUT
  local finished, why = std_git.run(options)
  return finished or error("worktrees and attempts need git, which can't be run: " .. why, 0)
end

---@param args string[]
---@return string? line the first of its output, if it succeeds
function Git:ask(args)
  local finished = self:run(args)
  return finished.code == 0 and finished.output:match("[^\n]*") or nil
end

---@param name string
---@return string? id
function Git:commit_of(name)
  return self:ask({ "rev-parse", "--verify", "-q", name })
end

---@param args string[]
---@param input? string
---@return string
function Git:output(args, input)
  local finished = self:run(args, input)
  if finished.truncated then
    error(("git %s printed more than the limit of %d MiB"):format(args[1], MAX_OUTPUT >> 20), 0)
  elseif finished.code ~= 0 then
    local said = (finished.errors .. finished.output):match("%S.*%S") or "it did not say why"
    error(("git %s failed: %s"):format(args[1], moonlet.text.clip(said, MAX_ERROR_BYTES)), 0)
  end
  return finished.output
end

---@param args string[] with `-z`
---@param input? string
---@return string[]
function Git:names(args, input)
  local names = {}
  for name in self:output(args, input):gmatch("[^\0]+") do
    names[#names + 1] = name
  end
  return names
end

---@param args string[] with `-z --stdin`
---@param names string[]
function Git:feed(args, names)
  if names[1] then
    self:output(args, table.concat(names, "\0") .. "\0")
  end
end

return Git
