-- Snapshots of a whole repository, for changes that no tool announces.
--
-- They go to a git directory of our own, with its own index and config. Git never opens the user's.

local git = require("std.git")
local states = require("undo.states")
local store = require("undo.store")

local fs = moonlet.fs

local MIB = 1024 * 1024
local MAX_FILES, MAX_TREE_BYTES = 50000, 256 * MIB
local MAX_PACKS, MAX_PACKED_BYTES = 200, 512 * MIB
local MAX_OUTPUT = 2 * states.MAX_FILE_BYTES
local BLOBS_AT_ONCE = 200
local LOCK_ATTEMPTS, LOCK_PAUSE, STALE_LOCK_SECONDS = 25, 0.2, 180
local WORLD_READABLE = tonumber("004", 8)

---The attributes outrank the repository's, so that bytes are stored as they are. The threshold makes git
---write one pack in place of an object a file.
local SKELETON = {
  HEAD = "ref: refs/heads/none\n",
  config = "[core]\nrepositoryformatversion = 0\nfilemode = true\ncompression = 1\nbigFileThreshold = 1\n",
  ["info/attributes"] = "* -text -eol -filter -ident -working-tree-encoding\n",
  ["objects/info/packs"] = "",
  ["refs/.keep"] = "",
}

---Paths in it are relative to the root.
---@class undo.Snapshot
---@field root string
---@field tree string git's id
---@field usual_mode integer
---@field modes table<string, integer> the others; git stores only the executable bit
---@field opaque table<string, undo.State> files that were left out
---@field unseen table<string, boolean> true for other things left out; false for an empty folder

local tree = {}

---@return string
local function git_dir()
  return store.root() .. "/git"
end

---Raises on failure. Another moonlet in this workspace may hold the index for a moment.
---@param root string
---@param args string[]
---@param input? string
---@return string output
local function run(root, args, input)
  local env = { GIT_DIR = git_dir(), GIT_WORK_TREE = root, GIT_CONFIG_GLOBAL = "/dev/null" }
  env.GIT_CONFIG_NOSYSTEM = "1"
  for _ = 1, LOCK_ATTEMPTS do
    local ran, why = git.run({ args = args, cwd = root, env = env, input = input, limit = MAX_OUTPUT })
    if ran and ran.code == 0 and (args[1] == "cat-file" or not ran.truncated) then
      return ran.output
    elseif not (ran and ran.errors:find("index.lock", 1, true)) then
      error(why or ("git %s: %s"):format(args[1], ran and ran.errors:match("[^\n]+") or "over a limit"), 0)
    end
    local lock = fs.stat(git_dir() .. "/index.lock")
    if lock and moonlet.now() - lock.modified > STALE_LOCK_SECONDS then
      fs.remove(git_dir() .. "/index.lock")
    end
    moonlet.sleep(LOCK_PAUSE)
  end
  error(git_dir() .. "/index.lock is held by another process", 0)
end

---Finished checkpoints have their own copies, so the git directory is only a cache while none is open.
function tree.trim()
  local packs, bytes = 0, 0
  for _, name in ipairs(fs.list(git_dir() .. "/objects/pack") or {}) do
    packs = packs + (name:find("%.pack$") and 1 or 0)
    bytes = bytes + (fs.stat(git_dir() .. "/objects/pack/" .. name) or { size = 0 }).size
  end
  if packs > MAX_PACKS or bytes > MAX_PACKED_BYTES then
    fs.remove(git_dir(), { recursive = true })
  end
end

---@param root string
---@return table<string, integer> modes of the files and links to store
---@return table<string, undo.State> opaque
local function survey(root)
  local names, is_cut = fs.walk(root, { limit = MAX_FILES })
  if not names or is_cut then
    error(names and ("the repository has over %d files"):format(MAX_FILES) or is_cut, 0)
  end
  local modes, opaque, bytes, own = {}, {}, 0, moonlet.paths.state .. "/"
  for _, name in ipairs(names) do
    local path = root .. "/" .. name
    local stat = path:sub(1, #own) ~= own and fs.stat(path, { follow = false })
    if stat and stat.kind == "file" then
      local is_readable = stat.mode & WORLD_READABLE ~= 0 or fs.read(path, { limit = 0 })
      if is_readable and stat.size <= states.MAX_FILE_BYTES then
        modes[name], bytes = stat.mode, bytes + stat.size
      else
        opaque[name] = states.opaque(stat)
      end
    elseif stat and stat.kind == "link" then
      modes[name] = stat.mode
    end
  end
  if bytes > MAX_TREE_BYTES then
    error(("the repository's files take over %d MiB"):format(MAX_TREE_BYTES // MIB), 0)
  end
  return modes, opaque
end

---@param root string
---@param files table<string, any>
---@return string id
local function write_tree(root, files)
  for name, content in pairs(SKELETON) do
    if not fs.stat(git_dir() .. "/" .. name) then
      assert(fs.write(git_dir() .. "/" .. name, content))
    end
  end
  local present, gone = {}, {}
  for name in pairs(files) do
    present[#present + 1] = name .. "\0"
  end
  table.sort(present)
  for name in run(root, { "ls-files", "-z" }):gmatch("[^\0]+") do
    gone[#gone + 1] = not files[name] and name .. "\0" or nil
  end
  if gone[1] then
    run(root, { "update-index", "--force-remove", "-z", "--stdin" }, table.concat(gone))
  end
  run(root, { "update-index", "--add", "--remove", "--replace", "-z", "--stdin" }, table.concat(present))
  return run(root, { "write-tree" }):match("%x+")
end

---Raises on failure.
---@param root string
---@return undo.Snapshot
function tree.snapshot(root)
  local modes, opaque = survey(root)
  local is_written, id = pcall(write_tree, root, modes)
  if not is_written then
    -- The index may be damaged, or name objects that are gone.
    fs.remove(git_dir() .. "/index")
    id = write_tree(root, modes)
  end
  local unseen = {}
  for _, flag in ipairs({ "--empty-directory", "--no-empty-directory" }) do
    for name in run(root, { "ls-files", "-z", "--others", "--directory", flag }):gmatch("([^\0]-)/?\0") do
      unseen[name] = flag == "--no-empty-directory"
    end
  end
  local usual_mode = assert(fs.stat(git_dir() .. "/HEAD")).mode
  for name, mode in pairs(modes) do
    modes[name] = mode ~= usual_mode and mode or nil
  end
  return { root = root, tree = id, usual_mode = usual_mode, modes = modes, opaque = opaque, unseen = unseen }
end

---@param snapshot undo.Snapshot
---@param name string?
---@return boolean? unseen nil if it is not within anything that was left out
local function unseen_at(snapshot, name)
  while name and snapshot.unseen[name] == nil do
    name = name:match("^(.*)/")
  end
  return name and snapshot.unseen[name]
end

---Calls `receive` with each blob's content.
---@param root string
---@param blobs { id: string, name: string }[]
---@param receive fun(blob: table, content: string)
local function read_blobs(root, blobs, receive)
  local done = 0
  while done < #blobs do
    local ids = {}
    for index = done + 1, math.min(done + BLOBS_AT_ONCE, #blobs) do
      ids[#ids + 1] = blobs[index].id .. "\n"
    end
    local output = run(root, { "cat-file", "--batch" }, table.concat(ids))
    local size, start = output:match("^%x+ blob (%d+)\n()")
    if not size then
      error("the snapshot has lost " .. blobs[done + 1].name, 0)
    end
    while size and start + size <= #output do
      done = done + 1
      receive(blobs[done], output:sub(start, start + size - 1))
      size, start = output:match("^%x+ blob (%d+)\n()", start + size + 1)
    end
  end
end

---Corrects `before`, which has what tools found after the snapshot, and adds all that has changed since.
---Raises on failure.
---@param record undo.Record gets the backups
---@param snapshot undo.Snapshot
---@param before table<string, undo.State>
function tree.compare(record, snapshot, before)
  local prefix = snapshot.root .. "/"
  local files, opaque = survey(snapshot.root)
  local difference = { "diff-tree", "-r", "-t", "-z", snapshot.tree, write_tree(snapshot.root, files) }
  local found, blobs = {}, {}
  for mode, id, name in run(snapshot.root, difference):gmatch(":(%d+) %d+ (%x+) [^\0]+\0([^\0]+)\0") do
    if mode == "040000" then
      found[name] = { kind = "folder" }
    elseif mode ~= "000000" then
      blobs[#blobs + 1] = { id = id, name = name, is_link = mode == "120000" }
    elseif not (found[name] or unseen_at(snapshot, name) or snapshot.unseen[name] == false) then
      -- What was there unseen is not new just because git has stopped ignoring it.
      found[name] = states.NONE
    end
  end
  read_blobs(snapshot.root, blobs, function(blob, content)
    local mode = snapshot.modes[blob.name] or snapshot.usual_mode
    found[blob.name] = blob.is_link and { kind = "link", target = content }
      or { kind = "file", mode = mode, hash = assert(store.keep(record, content, true)) }
  end)
  for name in pairs(opaque) do
    found[name] = found[name] or states.NONE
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
