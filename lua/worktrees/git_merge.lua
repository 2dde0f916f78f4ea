-- A `git merge` into the user's checkout that either succeeds or changes nothing. Each function raises on failure.

local lists = require("std.lists")

local git_merge = {}

---@param git worktrees.Git
function git_merge.check_checkout(git)
  if git:commit_of("MERGE_HEAD") then
    error("your checkout is in the middle of a merge; finish that first", 0)
  elseif not git:ask({ "symbolic-ref", "-q", "HEAD" }) then
    error("your checkout is on no branch, as during a rebase; switch to the one that is to get the work", 0)
  end
end

---@param root string
---@param name string
---@return string? name of what is at that path, or of a file that is where a folder above it would be
local function occupant(root, name)
  local stat = moonlet.fs.stat(root .. "/" .. name, { follow = false })
  local above = name:match("^(.*)/")
  while above and not stat do
    name, stat, above =
      above, moonlet.fs.stat(root .. "/" .. above, { follow = false }), above:match("^(.*)/")
    if stat and stat.kind == "folder" then
      return nil
    end
  end
  return stat and name
end

---Git would write over these without a word.
---@param git worktrees.Git
---@param tip string
---@return string? name of an ignored file where the branch has something of its own
local function ignored_in_the_way(git, tip)
  local present = {}
  for _, name in
    ipairs(git:names({ "diff", "--name-only", "--no-renames", "--diff-filter=A", "-z", "HEAD..." .. tip }))
  do
    present[#present + 1] = occupant(git.cwd, name)
  end
  local args = { "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--" }
  return present[1] and git:names(lists.extend(args, present))[1]
end

---@param git worktrees.Git
---@param tip string
---@param name string of the branch
function git_merge.run(git, tip, name)
  local ignored = ignored_in_the_way(git, tip)
  if ignored then
    error(
      ("nothing was merged, as that would replace your ignored file %s; move it first"):format(ignored),
      0
    )
  end
  local message = ("Merge branch '%s'"):format(name)
  local is_merged, why = pcall(git.output, git, { "merge", "-q", "--no-autostash", "-m", message, tip })
  if is_merged then
    return
  elseif git:commit_of("MERGE_HEAD") then
    local conflicts = git:names({ "diff", "--name-only", "--diff-filter=U", "-z" })
    git:output({ "merge", "--abort" })
    local advice = "it conflicts in %s; to resolve that, run `git merge %s`"
    why = conflicts[1] and advice:format(table.concat(conflicts, ", "), name) or why
  end
  error("nothing was merged: " .. why, 0)
end

return git_merge
