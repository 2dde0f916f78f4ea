-- Copying one commit of a git repository to a folder.

local child = require("std.child")

local TIMEOUT = 300

---The user's own git settings apply, as a private repository needs their credentials.
---@param ... string
---@return string? output
---@return string? why
local function git(...)
  local finished, why = child.run({
    argv = { "git", "-c", "core.hooksPath=/dev/null", "-c", "protocol.ext.allow=never", ... },
    env = { GIT_TERMINAL_PROMPT = "0", GIT_DIR = false, GIT_WORK_TREE = false, GIT_INDEX_FILE = false },
    stderr = "pipe",
    timeout = TIMEOUT,
  })
  if not finished then
    return nil, why
  elseif not finished.code then
    return nil, ("git took over %d s"):format(TIMEOUT)
  elseif finished.code ~= 0 then
    return nil, (finished.errors:gsub("%s+$", ""))
  end
  return (finished.output:gsub("%s+$", ""))
end

---@param folder string a clone
---@param ref? string
---@return string? commit
---@return string? why
local function find_commit(folder, ref)
  -- A clone has the branches other than the default one only under origin/.
  for _, name in ipairs(ref and { ref, "origin/" .. ref } or { "HEAD" }) do
    local commit =
      git("-C", folder, "rev-parse", "--verify", "--quiet", "--end-of-options", name .. "^{commit}")
    if commit then
      return commit
    end
  end
  if ref then
    return nil, ('the repository has no branch, tag or commit "%s"'):format(ref)
  end
  return nil, "the repository has no commits; commit its files first"
end

---@param url string
---@param ref? string a branch, tag or commit
---@param folder string
---@return string? commit
---@return string? why
return function(url, ref, folder)
  local cloned, why = git("clone", "--quiet", "--no-checkout", "--", url, folder)
  if not cloned then
    return nil, why
  end
  local commit, problem = find_commit(folder, ref)
  if not commit then
    return nil, problem
  end
  problem = select(2, git("-C", folder, "checkout", "--quiet", "--detach", commit))
    or select(2, moonlet.fs.remove(folder .. "/.git", { recursive = true }))
  if problem then
    return nil, problem
  end
  return commit
end
