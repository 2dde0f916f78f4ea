-- What was changed in a copy: the difference between two trees of the store. Each method raises on failure.

local lists = require("std.lists")
local must = require("worktrees.must")

local fs = moonlet.fs

local DIFF = { "diff-tree", "-r", "--no-renames" }

---@class worktrees.File
---@field name string its path below the root
---@field is_new boolean
---@field is_gone boolean
---@field added? integer lines; a binary file has none
---@field removed? integer

---@class worktrees.Change
---@field store worktrees.Store
---@field root string of the tree that was copied
---@field from string
---@field to string
---@field files worktrees.File[]
---@field added integer
---@field removed integer
local Change = {}
Change.__index = Change

---@param options string[]
---@param names? string[] by default, all
---@return string
function Change:compare(options, names)
  local args = lists.extend(lists.extend(lists.extend({}, DIFF), options), { self.from, self.to, "--" })
  local git = self.store:git()
  git.env.GIT_LITERAL_PATHSPECS = "1"
  return git:output(lists.extend(args, names))
end

---@param store worktrees.Store
---@param root string
---@param from string
---@param to string
---@return worktrees.Change
function Change.between(store, root, from, to)
  local fields = { store = store, root = root, from = from, to = to, files = {}, added = 0, removed = 0 }
  local self = setmetatable(fields, Change)
  local next_counts = self:compare({ "-z", "--numstat" }):gmatch("(%S+)\t(%S+)\t[^\0]+\0")
  for status, name in self:compare({ "-z", "--name-status" }):gmatch("(%u)\0([^\0]+)\0") do
    local added, removed = next_counts()
    local file = { name = name, is_new = status == "A", is_gone = status == "D" }
    file.added, file.removed = math.tointeger(tonumber(added)), math.tointeger(tonumber(removed))
    self.added, self.removed = self.added + (file.added or 0), self.removed + (file.removed or 0)
    table.insert(self.files, file)
  end
  return self
end

---@param files worktrees.File[] some of its own
---@return worktrees.Change change that takes those back
function Change:reversed(files)
  local turned = {}
  for index, file in ipairs(files) do
    turned[index] = { name = file.name, is_new = file.is_gone, is_gone = file.is_new }
  end
  return setmetatable(
    { store = self.store, root = self.root, from = self.to, to = self.from, files = turned },
    Change
  )
end

---@return string
function Change:summary()
  local count = #self.files
  return count == 0 and "no change"
    or ("%d file%s, +%d -%d"):format(count, count == 1 and "" or "s", self.added, self.removed)
end

---@param names? string[]
---@return string
function Change:diff(names)
  return self:compare({ "--patch" }, names)
end

---@param agent moonlet.Agent
---@return string diff without the files that the agent would have to ask for
function Change:diff_for(agent)
  local readable, others = {}, {}
  for _, file in ipairs(self.files) do
    local may_read = require("permissions.api").may_read(agent, self.root .. "/" .. file.name)
    table.insert(may_read and readable or others, file.name)
  end
  if not others[1] then
    return moonlet.text.masked(self:diff())
  end
  local diff = readable[1] and self:diff(readable) or ""
  return moonlet.text.masked(("%sAlso changed: %s\n"):format(diff, table.concat(others, ", ")))
end

---Stores it among the kept files, which are never pruned.
---@return string path of a patch for `git apply`
function Change:save()
  local name = moonlet.text.clip(self.root:match("[^/]*$"), 100)
  local path = ("%s/kept/%s-%s.patch"):format(moonlet.paths.state, name, self.to:sub(1, 12))
  must(fs.mkdir(moonlet.paths.state .. "/kept", { private = true }))
  self:compare({ "--patch", "--binary", "--output=" .. path })
  return path
end

---Merges it with what has changed in the workspace since, as a change that /undo takes back. This does not raise.
---@param agent moonlet.Agent
---@param title string names it for /undo, if no run is under way
---@return worktrees.Merge? merge nil if nothing was changed
---@return string? why
function Change:apply(agent, title)
  local _ <close> = require("worktrees.copies.turns")("workspace")
  local has_run, merge, why = pcall(require("worktrees.copies.merge").plan, self, self.root)
  if not (has_run and merge) then
    return nil, why or tostring(merge)
  end
  local is_made, problem = merge:as_step_of(agent, title, merge.make)
  return is_made and merge or nil, problem
end

---@param root string of a copy
---@return worktrees.Merge
function Change:put_into(root)
  local merge = must(require("worktrees.copies.merge").plan(self, root))
  merge:let_the_clock_move_on()
  must(merge:make())
  return merge
end

---Calls `look` while a tree has this change in it.
---@generic T
---@param root string
---@param look fun(): T
---@return T
function Change:while_applied(root, look)
  local merge = self:put_into(root)
  local _ <close> = moonlet.defer(function()
    merge:revert()
  end)
  local seen = look()
  merge:let_the_clock_move_on()
  return seen
end

return Change
