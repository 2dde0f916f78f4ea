-- The snapshot of a run of format 1 that was killed: a tree in a git directory of our own.

local git = require("std.git")
local states = require("undo.states")
local store = require("undo.store")

local fs = moonlet.fs

---No larger file was stored.
local MAX_FILE_BYTES = 16 * 1024 * 1024
local MAX_FILES = 50000
local LINK = "120000"

---Paths in it are relative to the root.
---@class undo.OldSnapshot
---@field root string
---@field tree string git's id
---@field usual_mode integer
---@field modes table<string, integer> the others; git stores only the executable bit
---@field opaque table<string, undo.State> files that were left out
---@field unseen table<string, boolean> true for other things left out; false for an empty folder

local tree = {}

---Raises on failure.
---@param record undo.Record
---@param root string
---@param args string[]
---@param input? string
---@return string output
local function run(record, root, args, input)
  local env =
    { GIT_DIR = store.root() .. "/git", GIT_WORK_TREE = root, GIT_INDEX_FILE = store.path(record, "index") }
  env.GIT_CONFIG_GLOBAL, env.GIT_CONFIG_NOSYSTEM = "/dev/null", "1"
  local ran, why = git.run({ args = args, cwd = root, env = env, input = input, limit = MAX_FILE_BYTES })
  if not (ran and ran.code == 0 and not ran.truncated) then
    error(why or ("git %s: %s"):format(args[1], ran and ran.errors:match("[^\n]+") or "over a limit"), 0)
  end
  return ran.output
end

---@param record undo.Record
---@param root string
---@return string id of a tree of the files as they are now
---@return table<string, true> files in it
local function write_tree(record, root)
  local files, names, own = {}, {}, moonlet.paths.state .. "/"
  for _, name in ipairs(assert(fs.walk(root, { limit = MAX_FILES }))) do
    local path = root .. "/" .. name
    local stat = path:sub(1, #own) ~= own and fs.stat(path, { follow = false })
    if stat and (stat.kind == "link" or stat.size <= MAX_FILE_BYTES and fs.read(path, { limit = 0 })) then
      files[name], names[#names + 1] = true, name .. "\0"
    end
  end
  fs.remove(store.path(record, "index"))
  run(record, root, { "update-index", "--add", "--remove", "-z", "--stdin" }, table.concat(names))
  return run(record, root, { "write-tree" }):match("%x+"), files
end

---@param snapshot undo.OldSnapshot
---@param name string?
---@return boolean? unseen nil if it is not within anything that was left out
local function unseen_at(snapshot, name)
  while name and snapshot.unseen[name] == nil do
    name = name:match("^(.*)/")
  end
  return name and snapshot.unseen[name]
end

---@param record undo.Record
---@param snapshot undo.OldSnapshot
---@param id string a blob's
---@param name string
---@param mode string as git has it
---@return undo.State
local function back_up(record, snapshot, id, name, mode)
  local content = run(record, snapshot.root, { "cat-file", "blob", id })
  if mode == LINK then
    return { kind = "link", target = content }
  end
  local state =
    { kind = "file", mode = snapshot.modes[name] or snapshot.usual_mode, hash = moonlet.hash(content) }
  assert(fs.write(store.backup(record, state), content, { private = true }))
  return state
end

---Corrects `before`, which has what tools found after the snapshot, and adds all that has changed since.
---Raises on failure.
---@param record undo.Record gets the backups
---@param snapshot undo.OldSnapshot
---@param before table<string, undo.State>
function tree.compare(record, snapshot, before)
  local prefix, found = snapshot.root .. "/", {}
  local now, files = write_tree(record, snapshot.root)
  local difference = run(record, snapshot.root, { "diff-tree", "-r", "-t", "-z", snapshot.tree, now })
  for mode, id, name in difference:gmatch(":(%d+) %d+ (%x+) [^\0]+\0([^\0]+)\0") do
    if mode == "040000" then
      found[name] = { kind = "folder" }
    elseif mode ~= "000000" then
      found[name] = back_up(record, snapshot, id, name, mode)
    elseif not (found[name] or unseen_at(snapshot, name) or snapshot.unseen[name] == false) then
      -- What was there unseen is not new just because git has stopped ignoring it.
      found[name] = states.NONE
    end
  end
  for path in pairs(before) do
    local name = path:sub(1, #prefix) == prefix and not path:find("/.git/", 1, true) and path:sub(#prefix + 1)
    if name and not unseen_at(snapshot, name) then
      before[path] = not files[name] and states.NONE or nil
    end
  end
  for _, group in ipairs({ found, snapshot.opaque }) do
    for name, state in pairs(group) do
      before[prefix .. name] = state
    end
  end
end

return tree
