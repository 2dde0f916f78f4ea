-- Git with a repository's filters and merge drivers, without which it would check out and commit the wrong bytes.
--
-- Those can run anything. So the ones that a repository's own config names count only if that is the config of the
-- user's checkout, and they have trusted it. A command may have made any repository that is in a worktree.

local Git = require("worktrees.git")
local project = require("project.api")

local DRIVERS = [[^(filter|merge|hook)\..*\.(clean|smudge|process|driver|command)$]]

local filters = {}

---@param root string
---@return string lines
local function own_drivers(root)
  local listed = Git.new(root):run({ "config", "-z", "--show-scope", "--get-regexp", DRIVERS }).output
  local lines = {}
  for scope, entry in listed:gmatch("([^\0]*)\0([^\0]*)\0") do
    lines[#lines + 1] = (scope == "local" or scope == "worktree") and entry:gsub("\n", " = ", 1) or nil
  end
  return table.concat(lines, "\n")
end

---@param root string of a working tree
---@param source string that of the user's checkout, or of its submodule, for which the tree stands
---@param may_ask boolean
---@return worktrees.Git? git
---@return string? why
local function trusted(root, source, may_ask)
  local drivers = own_drivers(root)
  local description = ("a git config that names programs (%s)"):format(drivers)
  local name = "git programs " .. source
  if root ~= source and drivers ~= "" and drivers ~= own_drivers(source) then
    return nil, ("%s has %s, and your checkout does not"):format(root, description)
  elseif
    not moonlet.trust({ name = name, content = drivers, description = may_ask and description or nil })
  then
    return nil,
      ("%s has %s; pass --trust, or agree when moonlet asks in a terminal"):format(source, description)
  end
  local git_folder = assert(project.repository.folders(root))
  return Git.new(root, { GIT_DIR = git_folder, GIT_LITERAL_PATHSPECS = "1" }), nil
end

---Raises if they are not trusted.
---@param root string
---@param source? string by default, the tree is the user's own
---@return worktrees.Git
function filters.to_write(root, source)
  return require("worktrees.must")(trusted(root, source or root, true))
end

---Without them, a file may only seem to have changed.
---@param root string
---@param source? string
---@return worktrees.Git
function filters.to_read(root, source)
  return trusted(root, source or root, false) or Git.new(root, { GIT_LITERAL_PATHSPECS = "1" })
end

return filters
