-- What a new worktree or copy needs beside the project's files: some ignored ones, and the set-up command.

local child = require("std.child")
local lists = require("std.lists")
local must = require("worktrees.must")

local fs = moonlet.fs

local SECONDS = 3600
local MAX_SETUP_BYTES = 2000

local include = {}

---@param patterns string[]
---@return true?, string?
function include.check(patterns)
  for _, pattern in ipairs(patterns) do
    if pattern:find("^[/~]") or ("/" .. pattern .. "/"):find("/../", 1, true) then
      return nil,
        ('takes paths from the repository\'s root, such as "node_modules", and not "%s"'):format(pattern)
    end
  end
  return true
end

---Raises on failure.
---@param flags string
---@param sources string[]
---@param target string
function include.copy(flags, sources, target)
  local argv = lists.extend(lists.extend({ "cp", flags, "--" }, sources), { target })
  local finished, why = child.run({ argv = argv, cwd = "/", timeout = SECONDS })
  if not finished or finished.code ~= 0 then
    error(why or finished and finished.output:match("[^\n]+") or "cp did not finish", 0)
  end
end

---@param source worktrees.Git at the root of the tree that has them
---@return string[] paths
local function wanted_in(source)
  local patterns, found = moonlet.settings.worktree_include, {}
  local ignored = patterns[1]
    and source:names({ "ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-standard" })
  for _, written in ipairs(patterns) do
    local pattern = written:gsub("^%./", ""):gsub("/+$", "")
    for _, entry in ipairs(ignored) do
      local path = entry:gsub("/$", "")
      local name = pattern:find("/") and path or path:match("[^/]*$")
      found[#found + 1] = moonlet.text.glob(pattern, name) and path or nil
    end
    -- Git lists nothing inside an ignored folder or a submodule.
    found[#found + 1] = pattern
  end
  return found
end

---They are copied and not linked, so that what is done to them leaves the user's alone. Raises on failure.
---@param source worktrees.Git
---@param root string of the new tree
---@return string[] paths those that were copied
function include.bring(source, root)
  local brought = {}
  for _, path in ipairs(wanted_in(source)) do
    local target = root .. "/" .. path
    local folder = target:match("^(.*)/")
    local is_due = fs.stat(source.cwd .. "/" .. path) and not fs.stat(target, { follow = false })
    if is_due and fs.resolve(folder) == folder then
      must(fs.mkdir(folder))
      include.copy("-RHp", { source.cwd .. "/" .. path }, target)
      table.insert(brought, path)
    end
  end
  return brought
end

---It runs as a goal's check does. The model may have written what it starts, so the sandbox holds.
---@param agent moonlet.Agent
---@return true?, string?
function include.run_setup(agent)
  local command = moonlet.settings.worktree_setup
  -- An empty one is how a project or a flag switches the user's off.
  if not command:find("%S") then
    return true
  end
  require("std.notice")(agent, "Setting up: %s", command)
  local options = { agent = agent, id = "setup", timeout = SECONDS, output_limit = MAX_SETUP_BYTES }
  local result = require("checks.api").run_users_command(command, options)
  if result.is_error then
    return nil, ("the set-up command `%s` failed:\n%s"):format(command, result.text)
  end
  return true
end

return include
