-- Putting a change into a tree that may have changed too: all of it, or none.
--
-- All that takes time is done first, in a folder of the store. Then nothing waits between the last look at a file and
-- its replacement, and a task that is cancelled can still go back.

local lists = require("std.lists")
local must = require("worktrees.must")

local fs = moonlet.fs

local EXECUTABLE, READABLE, OWNER_EXECUTES = tonumber("111", 8), tonumber("444", 8), tonumber("100", 8)
local CLOCK_TICK = 0.02
local NOTHING = { kind = "none" }

---@class worktrees.State
---@field kind "none"|"file"|"link"|"folder"|"other"
---@field content? string a file's hash, or a link's target
---@field mode? integer
---@field size? integer
---@field file? string has that content

---@alias worktrees.Move { path: string, from: worktrees.State, to: worktrees.State }

---@class worktrees.Merge
---@field root string
---@field moves worktrees.Move[] the removals first
---@field made integer how many of them stand
local Merge = {}
Merge.__index = Merge

---@param path string
---@return worktrees.State
local function state_of(path)
  local stat = fs.stat(path, { follow = false })
  if not stat or stat.kind ~= "file" then
    return stat and { kind = stat.kind, content = stat.target } or NOTHING
  end
  local hash = fs.hash(path)
  return { kind = hash and "file" or "other", content = hash, mode = stat.mode, size = stat.size, file = path }
end

---@param state worktrees.State
---@return boolean
local function is_executable(state)
  return (state.mode or 0) & OWNER_EXECUTES ~= 0
end

---Git knows no more of a mode than that.
---@param a worktrees.State
---@param b worktrees.State
---@return boolean
local function is_same(a, b)
  return a.kind == b.kind and a.content == b.content and is_executable(a) == is_executable(b)
end

---@param root string
---@param path string
---@return string? path of a file or a link that is where a folder above the path should be
local function obstacle_above(root, path)
  local above = root
  for name in path:sub(#root + 2):gmatch("([^/]+)/") do
    above = above .. "/" .. name
    if (fs.stat(above, { follow = false }) or { kind = "folder" }).kind ~= "folder" then
      return above
    end
  end
end

---@param store worktrees.Store
---@param states { now: worktrees.State, old: worktrees.State, new: worktrees.State }
---@return worktrees.State? merged nil if they conflict
local function combine(store, states)
  local now, old, new = states.now, states.old, states.new
  if not (now.kind == "file" and old.kind == "file" and new.kind == "file") then
    return is_same(now, old) and new or nil
  end
  local file = new.content == old.content and now.file or new.file --[[@as string]]
  local have_both_changed = file == new.file and now.content ~= old.content and now.content ~= new.content
  if have_both_changed and store:git():run({ "merge-file", "-q", file, old.file, now.file }).code ~= 0 then
    return nil
  end
  local mode = now.mode --[[@as integer]]
  if is_executable(new) ~= is_executable(old) then
    mode = is_executable(new) and mode | (mode & READABLE) >> 2 or mode & ~EXECUTABLE
  end
  return {
    kind = "file",
    content = fs.hash(file),
    mode = mode,
    size = (fs.stat(file) or {}).size,
    file = file,
  }
end

---@param change worktrees.Change
---@return string folder with the files before the change in `old`, and those after it in `new`
local function stage(change)
  local folder, old, new = ("%s/merge-%s"):format(change.store.folder, moonlet.random(4)), {}, {}
  for _, file in ipairs(change.files) do
    old[#old + 1], new[#new + 1] = not file.is_new and file.name or nil, not file.is_gone and file.name or nil
  end
  change.store:extract(change.from, old, folder .. "/old")
  change.store:extract(change.to, new, folder .. "/new")
  return folder
end

---@param change worktrees.Change
---@param root string
---@return table<string, true> paths the files that it removes, and the folders above them
local function vacated_by(change, root)
  local vacated = {}
  for _, file in ipairs(change.files) do
    local name = file.is_gone and file.name
    while name do
      vacated[root .. "/" .. name], name = true, name:match("^(.*)/")
    end
  end
  return vacated
end

---Raises if the store fails.
---@param change worktrees.Change
---@param root string
---@return worktrees.Merge? merge
---@return string? why
function Merge.plan(change, root)
  local folder, vacated = stage(change), vacated_by(change, root)
  local removals, writes, conflicts = {}, {}, {}
  for index, file in ipairs(change.files) do
    local path = root .. "/" .. file.name
    local obstacle = obstacle_above(root, path)
    local now = obstacle and NOTHING or state_of(path)
    now = now.kind == "folder" and file.is_new and vacated[path] and NOTHING or now
    if now.kind == "file" then
      now.file = ("%s/now/%d"):format(folder, index)
      must(fs.copy(path, now.file))
      now.content = fs.hash(now.file)
    end
    local old = file.is_new and NOTHING or state_of(folder .. "/old/" .. file.name)
    local new = file.is_gone and NOTHING or state_of(folder .. "/new/" .. file.name)
    local merged = is_same(now, new) and now or combine(change.store, { now = now, old = old, new = new })
    if not merged or obstacle and not (vacated[obstacle] or file.is_gone) then
      table.insert(conflicts, file.name)
    elseif not is_same(now, merged) then
      table.insert(merged == NOTHING and removals or writes, { path = path, from = now, to = merged })
    end
  end
  if conflicts[1] then
    return nil, "it conflicts with what has changed since in " .. table.concat(conflicts, ", ")
  end
  return setmetatable({ root = root, moves = lists.extend(removals, writes), made = 0 }, Merge), nil
end

---@param path string
---@param from worktrees.State
---@param to worktrees.State
---@return true?, string?
function Merge:replace(path, from, to)
  if obstacle_above(self.root, path) or not is_same(state_of(path), from) then
    return nil, path .. " has changed meanwhile"
  elseif from.kind == "link" or from.kind == "file" and to.kind ~= "file" then
    local is_removed, why = fs.remove(path)
    if not is_removed then
      return nil, why
    end
  end
  local folder = path:match("^(.*)/")
  if to.kind == "file" then
    return fs.copy(to.file, path, { mode = to.mode })
  elseif to.kind == "link" then
    fs.mkdir(folder)
    return fs.link(path, to.content)
  end
  -- As with git, a folder goes with its last file.
  while folder ~= self.root and folder ~= moonlet.paths.workspace and fs.remove(folder) do
    folder = folder:match("^(.*)/")
  end
  return true
end

---@return true?, string?
function Merge:make()
  for index, move in ipairs(self.moves) do
    local is_made, why = self:replace(move.path, move.from, move.to)
    if not is_made then
      -- The old one may have made way already.
      if move.from.kind ~= move.to.kind or move.from.kind == "link" then
        self:replace(move.path, NOTHING, move.from)
      end
      return nil, table.concat({ why, (select(2, self:revert())) }, "; ")
    end
    self.made = index
  end
  return true
end

---Takes back what was made. A file that has changed since stays as it is.
---@return true?, string?
function Merge:revert()
  local left = {}
  for index = self.made, 1, -1 do
    local move = self.moves[index]
    left[#left + 1] = select(2, self:replace(move.path, move.to, move.from))
  end
  self.made = 0
  if left[1] then
    return nil, "a part of the change stays in the workspace, so see /diff: " .. table.concat(left, "; ")
  end
  return true
end

---Python takes a file for unchanged if its size and the second of its last change are, and would run the old code.
function Merge:let_the_clock_move_on()
  for _, move in ipairs(self.moves) do
    local stat = move.from.size == move.to.size and fs.stat(move.path)
    local wait = stat and math.floor(stat.modified) + 1 + CLOCK_TICK - moonlet.now() or 0
    if wait > 0 and wait < 2 then
      moonlet.sleep(wait)
    end
  end
end

---Does `make` or `revert` so that undo and the receipt know of it.
---@param agent moonlet.Agent
---@param title string
---@param step fun(merge: worktrees.Merge): true?, string?
---@return any is_done
---@return string? why
function Merge:as_step_of(agent, title, step)
  local paths = {}
  for index, move in ipairs(self.moves) do
    paths[index] = move.path
  end
  if not paths[1] then
    return true
  end
  self:let_the_clock_move_on()
  require("receipt.api").expect_writes(agent, paths)
  return require("undo.api").backed_up(agent, {
    paths = paths,
    title = title,
    make = function()
      return step(self)
    end,
  })
end

return Merge
