-- How the workspace differs from the last commit. Nothing here writes to the repository.
--
-- The user's index can be stale or say anything, so it only names the suspects. Git then compares those with
-- the commit through an index of our own.

local git = require("std.git")
local lists = require("std.lists")

local fs = moonlet.fs

local MAX_LISTING_BYTES = 8 * 1024 * 1024
---The names of the files that may have been renamed are arguments of one command.
local MAX_RENAME_BYTES = 256 * 1024
local GIT_SECONDS = 30
local LINK, SUBMODULE, EXECUTABLE, ABSENT = "120000", "160000", "100755", "000000"
local MODES = { file = "100644", link = LINK }
---With these settings, git would write a part of our index into the repository, or believe it unseen.
local TURNED_OFF = { "core.splitIndex", "core.sparseCheckout", "index.sparse", "core.ignoreStat" }

---@class panel.Repository
---@field tree string the last commit's
---@field prefix string the workspace's path in it

---One record of git's raw diff.
---@class panel.Record
---@field path string
---@field from? string
---@field mode string in the commit
---@field blob string
---@field mode_now? string
---@field letter? string
---@field added? integer
---@field removed? integer
---@field binary? boolean

---Raises if git can't run, or takes too long.
---@param args string[]
---@param options? table more for `git.run`
---@return child.Finished
local function try(args, options)
  options = options or {}
  options.args, options.timeout, options.limit = args, GIT_SECONDS, options.limit or MAX_LISTING_BYTES
  local ran, why = git.run(options)
  return ran and ran.code and ran or error(why or ("git took over %d s"):format(GIT_SECONDS), 0)
end

---Raises on any failure.
---@param args string[]
---@param options? table more for `git.run`
---@return string output
local function run(args, options)
  local ran = try(args, options)
  if ran.truncated then
    error("git's list of changes is over the limit of 8 MiB; add what is generated to .gitignore", 0)
  end
  return ran.code == 0 and ran.output or error(ran.errors:match("[^\n]+") or "git failed", 0)
end

---@return panel.Repository
local function find_repository()
  -- A repository's config can put its work tree anywhere.
  local ran = try({ "rev-parse", "--is-inside-work-tree", "--show-prefix" })
  local prefix = ran.output:match("^true\n(.*)\n$")
  if not prefix then
    local is_plain = ran.code == 0 or ran.errors:find("not a git repository", 1, true)
    error(is_plain and "this folder is not in a git repository" or ran.errors:match("[^\n]*"), 0)
  end
  local tree = try({ "rev-parse", "--verify", "--quiet", "HEAD^{tree}" }).output:match("%x+")
  return { prefix = prefix, tree = tree or run({ "hash-object", "-t", "tree", "/dev/null" }):match("%x+") }
end

---@param name string
---@return moonlet.Stat?
local function stat(name)
  return (fs.stat(moonlet.paths.workspace .. "/" .. name, { follow = false }))
end

---@param command "diff-index"|"diff-files"
---@param args string[]
---@param env? table<string, string>
---@return panel.Record[]
local function diff(command, args, env)
  args = lists.extend({ command, "--raw", "-z", "--relative", "--ignore-submodules=dirty" }, args)
  local next_field, records, by_path = run(args, { env = env }):gmatch("([^\0]*)\0"), {}, {}
  for field in next_field do
    local mode, mode_now, blob, letter = field:match("^:(%d+) (%d+) (%x+) %x+ (%u)")
    if mode then
      local record = { mode = mode, mode_now = mode_now, blob = blob, letter = letter }
      record.from = letter == "R" and next_field() or nil
      record.path = next_field()
      records[#records + 1], by_path[record.path] = record, record
    else
      -- The counts of `--numstat` follow all the records.
      local added, removed, path = field:match("^(%S+)\t(%S+)\t(.*)$")
      local record = by_path[path == "" and next_field() and next_field() or path]
      record.added, record.removed, record.binary = tonumber(added), tonumber(removed), added == "-" or nil
    end
  end
  return records
end

---Compares the workspace with an index that holds only these entries, and knows no file's size or times.
---@param repository panel.Repository
---@param entries panel.Record[]
---@param compare fun(env: table<string, string>): panel.Record[]
---@return panel.Record[]
local function with_index(repository, entries, compare)
  if not entries[1] then
    return {}
  end
  local folder = ("%s/index-%s"):format(moonlet.paths.outputs, moonlet.random(8))
  assert(fs.mkdir(folder, { private = true }))
  local _ <close> = moonlet.defer(function()
    fs.remove(folder, { recursive = true })
  end)
  local env, lines = { GIT_INDEX_FILE = folder .. "/index", GIT_LITERAL_PATHSPECS = "1" }, {}
  for index, key in ipairs(TURNED_OFF) do
    env["GIT_CONFIG_KEY_" .. index - 1], env["GIT_CONFIG_VALUE_" .. index - 1] = key, "false"
  end
  env.GIT_CONFIG_COUNT = tostring(#TURNED_OFF)
  for index, entry in ipairs(entries) do
    lines[index] = ("%s %s\t%s%s\0"):format(entry.mode, entry.blob, repository.prefix, entry.path)
  end
  run({ "update-index", "-z", "--index-info" }, { env = env, input = table.concat(lines) })
  return compare(env)
end

---The files that the index tells git not to look at. One that a sparse checkout leaves out is not deleted.
---@return table<string, true>
local function unwatched()
  local names = {}
  for tag, name in try({ "ls-files", "-v", "-z" }).output:gmatch("(.) ([^\0]*)\0") do
    names[name] = (tag == "h" or tag:upper() == "S" and stat(name)) and true or nil
  end
  return names
end

---@param repository panel.Repository
---@return panel.Record[] committed the files of the commit that may have changed
---@return panel.Change[] new the files that it lacks
local function suspects(repository)
  local committed, new, is_listed = {}, {}, {}
  for _, record in ipairs(diff("diff-index", { "--no-renames", repository.tree, "--" })) do
    is_listed[record.path] = true
    if record.mode ~= ABSENT then
      table.insert(committed, record)
    elseif stat(record.path) then
      table.insert(new, { path = record.path, status = "added" })
    end
  end
  local is_unwatched = unwatched()
  local tree = next(is_unwatched) and try({ "ls-tree", "-r", "-z", repository.tree }).output or ""
  for mode, blob, path in tree:gmatch("(%d+) %a+ (%x+)\t([^\0]*)\0") do
    if is_unwatched[path] and not is_listed[path] then
      table.insert(committed, { mode = mode, blob = blob, path = path })
    end
  end
  for path in run({ "ls-files", "--others", "--exclude-standard", "-z" }):gmatch("([^\0]-)/?\0") do
    new[#new + 1] = not is_listed[path] and { path = path, status = "untracked" } or nil
  end
  return committed, new
end

---@param paths string[]
---@return table<string, string> filters the name of the program that git would pass each through, if any
local function filters_of(paths)
  local filters, input = {}, table.concat(paths, "\0") .. "\0"
  local output = paths[1] and run({ "check-attr", "-z", "--stdin", "filter" }, { input = input }) or ""
  for path, name in output:gmatch("([^\0]*)\0filter\0([^\0]*)\0") do
    filters[path] = name ~= "unspecified" and name ~= "unset" and name or nil
  end
  return filters
end

---Git records only whether a file is executable. The rest is the file's own, or else the workspace's.
---@param record panel.Record
---@return integer
local function permissions_of(record)
  local now = stat(record.path)
  local is_file = now and now.kind == "file"
  local mode = assert(is_file and now or fs.stat(moonlet.paths.workspace)).mode
  local plain = mode & tonumber(is_file and "666" or "644", 8)
  if is_file and record.mode == record.mode_now then
    return mode
  end
  return record.mode == EXECUTABLE and plain | (plain & tonumber("444", 8)) >> 2 or plain
end

---@param repository panel.Repository
---@param record panel.Record
---@param filter? string
---@return panel.Change
local function change_of(repository, record, filter)
  local kind = record.mode == LINK and "link" or record.mode == SUBMODULE and "submodule" or "file"
  local function read(limit)
    -- This gives the line ends of a checkout. No filter's program is run.
    local name = ("%s:%s%s"):format(repository.tree, repository.prefix, record.from or record.path)
    local ran = try({ "cat-file", kind == "file" and "--filters" or "blob", name }, { limit = limit })
    if ran.code ~= 0 then
      error("git can't read the committed file", 0)
    end
    return not ran.truncated and ran.output or nil
  end
  return {
    path = record.path,
    from = record.from,
    status = record.from and "renamed" or record.letter == "D" and "deleted" or "modified",
    added = record.added,
    removed = record.removed,
    binary = record.binary,
    base = { kind = kind, id = record.blob, mode = permissions_of(record), filter = filter, read = read },
  }
end

---Git LFS is not run, but what it commits names the hash of the content.
---@param change panel.Change
---@param record panel.Record
---@return boolean
local function is_same_in_lfs(change, record)
  local pointer = change.base.filter == "lfs" and record.mode == record.mode_now and change.base.read(1024)
  local hash = pointer and pointer:match("\noid sha256:(%x+)\n")
  return hash and hash == fs.hash(moonlet.paths.workspace .. "/" .. change.path) or false
end

---@param repository panel.Repository
---@param records panel.Record[]
---@param new panel.Change[]
---@return panel.Record[] renames of deleted files to new ones, staged or not
local function find_renames(repository, records, new)
  local names, bytes, entries = {}, 0, {}
  for _, record in ipairs(records) do
    if record.letter == "D" and bytes < MAX_RENAME_BYTES / 2 then
      names[#names + 1], bytes = record.path, bytes + #record.path
    end
  end
  for _, change in ipairs(names[1] and new or {}) do
    local mode = MODES[(stat(change.path) or {}).kind]
    if mode and bytes < MAX_RENAME_BYTES then
      names[#names + 1], bytes = change.path, bytes + #change.path
      -- Git reads the file itself, so any id will do.
      table.insert(entries, { mode = mode, blob = repository.tree, path = change.path })
    end
  end
  local options = { "--numstat", "-M", "--no-rename-empty", "--diff-filter=R", repository.tree, "--" }
  -- If a file can't be read, a rename is still true as a deleted file and a new one.
  local is_done, renames = pcall(with_index, repository, entries, function(env)
    return diff("diff-index", lists.extend(options, names), env)
  end)
  return is_done and renames or {}
end

---@param limit integer new files past this many are not looked into
---@return panel.Listing
return function(limit)
  local repository = find_repository()
  local committed, new = suspects(repository)
  local records = with_index(repository, committed, function(env)
    try({ "update-index", "-q", "--ignore-submodules", "--refresh" }, { env = env })
    -- One file that can't be read fails all the counts.
    local is_counted, counted = pcall(diff, "diff-files", { "--numstat" }, env)
    return is_counted and counted or diff("diff-files", {}, env)
  end)
  local is_renamed, paths = {}, {}
  for _, rename in ipairs(find_renames(repository, records, lists.slice(new, 1, math.min(#new, limit)))) do
    is_renamed[rename.from], is_renamed[rename.path] = true, true
    table.insert(records, rename)
  end
  for index, record in ipairs(records) do
    paths[index] = record.from or record.path
  end

  local changes, filters = {}, filters_of(paths)
  for index, record in ipairs(records) do
    local change = change_of(repository, record, filters[paths[index]])
    local is_true = record.from or not (is_renamed[record.path] or is_same_in_lfs(change, record))
    changes[#changes + 1] = is_true and change or nil
  end
  for _, change in ipairs(new) do
    changes[#changes + 1] = not is_renamed[change.path] and change or nil
  end
  table.sort(changes, function(a, b)
    if (a.status == "untracked") ~= (b.status == "untracked") then
      return b.status == "untracked"
    end
    return a.path < b.path
  end)
  local branch = try({ "symbolic-ref", "--quiet", "--short", "HEAD" }).output:match("[^\n]+")
  return { changes = changes, omitted = 0, branch = branch }
end
