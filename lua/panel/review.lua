-- The git review: how the workspace differs from the last commit. Nothing here writes to the repository.

local files = require("panel.files")
local git = require("std.git")
local http = require("front.http")

local fs, MAX_BYTES = moonlet.fs, files.MAX_TEXT_BYTES

local MAX_FILES = 500
local MAX_LISTING_BYTES = 8 * 1024 * 1024
---The lines of a larger untracked file are not counted.
local MAX_COUNTED_BYTES = 128 * 1024
local GIT_SECONDS = 30
local STATUSES = { A = "added", D = "deleted", R = "renamed" }
local SUBMODULE_MODE = "160000"

---@class panel.Change
---@field path string
---@field status "added"|"modified"|"deleted"|"renamed"|"untracked"
---@field from? string
---@field added? integer
---@field removed? integer
---@field binary? boolean
---@field blob? string its content in the last commit

local review = {}

---@param ... string
---@return string? output
---@return string? why
local function run(...)
  local ran, why = git.run({ args = { ... }, limit = MAX_LISTING_BYTES, timeout = GIT_SECONDS })
  if not ran then
    return nil, why
  elseif not ran.code then
    return nil, ("git took over %d s"):format(GIT_SECONDS)
  elseif ran.truncated then
    return nil, "git's list of changes is over the limit of 8 MiB; add what is generated to .gitignore"
  end
  return ran.code == 0 and ran.output or nil, ran.errors:match("[^\n]*")
end

---@param output string of `diff-index --raw --numstat -z`: the raw records of all files, and then their counts
---@return panel.Change[]
local function parse_tracked(output)
  local next_field, records, changes = output:gmatch("([^\0]*)\0"), {}, {}
  for field in next_field do
    local mode, blob, letter = field:match("^:(%d+) %d+ (%x+) %x+ (%u)")
    if mode then
      local from = letter == "R" and next_field() or nil
      local has_content = letter ~= "A" and mode ~= SUBMODULE_MODE and blob:find("[^0]")
      records[next_field()] =
        { status = STATUSES[letter] or "modified", from = from, blob = has_content and blob or nil }
    else
      -- A file that was only touched has a record, but no counts.
      local added, removed, path = field:match("^(%S+)\t(%S+)\t(.*)$")
      path = path == "" and next_field() and next_field() or path
      local change = records[path]
      change.path, change.added, change.removed = path, tonumber(added), tonumber(removed)
      change.binary = added == "-" or nil
      changes[#changes + 1] = change
    end
  end
  return changes
end

---@return panel.Change[]? changes
---@return string? why
local function all_changes()
  -- A repository's config can put its work tree anywhere.
  local is_inside, why = run("rev-parse", "--is-inside-work-tree")
  if is_inside ~= "true\n" then
    local is_plain = is_inside or (why or ""):find("not a git repository", 1, true)
    return nil, is_plain and "this folder is not in a git repository" or why
  end
  local base = run("rev-parse", "--verify", "--quiet", "HEAD^{tree}")
    or run("hash-object", "-t", "tree", "/dev/null")
  local options = { "--raw", "--numstat", "-z", "-M", "--relative", "--ignore-submodules=dirty" }
  table.move({ (base or "HEAD"):match("%w+"), "--" }, 1, 2, #options + 1, options)
  local tracked, untracked
  tracked, why = run("diff-index", table.unpack(options))
  if tracked then
    untracked, why = run("ls-files", "--others", "--exclude-standard", "-z")
  end
  if not (tracked and untracked) then
    return nil, why
  end
  local changes = parse_tracked(tracked)
  for path in untracked:gmatch("[^\0]+") do
    changes[#changes + 1] = { path = path:gsub("/$", ""), status = "untracked" }
  end
  return changes
end

---@param name string
---@return string
local function absolute(name)
  return moonlet.paths.workspace:gsub("/$", "") .. "/" .. name
end

---A link is shown as a link, but one that stands for a folder of the path must not be followed.
---@param change panel.Change
---@param objection_to fun(path: string): string?
---@return boolean
local function may_show(change, objection_to)
  for _, name in ipairs({ change.path, change.from }) do
    local folder = absolute(name):match("^(.+)/") or "/"
    if not utf8.len(name) or fs.resolve(folder) ~= folder or objection_to(absolute(name)) then
      return false
    end
  end
  return true
end

---@param change panel.Change
---@param limit integer
---@return string? bytes of the file as it is now, unless they are over the limit
local function current(change, limit)
  local path = absolute(change.path)
  local stat = change.status ~= "deleted" and fs.stat(path, { follow = false }) or {}
  if stat.kind ~= "file" then
    return stat.target or ""
  end
  return stat.size <= limit and fs.read(path, { limit = limit }) or nil
end

---@param bytes string
---@return boolean
local function is_binary(bytes)
  return bytes:find("\0", 1, true) ~= nil
end

---@param change panel.Change
local function count_untracked(change)
  local bytes = current(change, MAX_COUNTED_BYTES)
  change.binary = bytes and is_binary(bytes) or nil
  if bytes and not change.binary then
    local is_open_ended = bytes ~= "" and bytes:sub(-1) ~= "\n"
    change.added, change.removed = select(2, bytes:gsub("\n", "")) + (is_open_ended and 1 or 0), 0
  end
end

---@param session panel.Session
---@return table?, front.Refusal?
function review.changes(session)
  local agent = session.agent
  local changes, why = all_changes()
  if not changes then
    return http.refuse(409, why --[[@as string]])
  end
  local shown, objection_to, judged = moonlet.json.array(), files.judge(agent), math.min(#changes, MAX_FILES)
  for index = 1, judged do
    local change = changes[index]
    if may_show(change, objection_to) then
      shown[#shown + 1], change.blob = change, nil
      if change.status == "untracked" then
        count_untracked(change)
      end
    end
  end
  local branch = (run("symbolic-ref", "--quiet", "--short", "HEAD") or ""):match("[^\n]+")
  return { branch = branch, files = shown, withheld = judged - #shown, omitted = #changes - judged }
end

---Both sides are masked whole and compared here, since a hunk of git's could hold a part of a secret.
---@param change panel.Change
---@return table?, front.Refusal?
local function compare(change)
  ---@type child.Finished?, string?
  local old, why = { code = 0, output = "", errors = "", truncated = false }, nil
  if change.blob then
    old, why =
      git.run({ args = { "cat-file", "blob", change.blob }, limit = MAX_BYTES, timeout = GIT_SECONDS })
  end
  if not old or old.code ~= 0 then
    return http.refuse(409, why or "git can't read the committed file")
  end
  local before, after = old.output, current(change, MAX_BYTES)
  if is_binary(before) or is_binary(after or "") or change.binary then
    return { diff = "", note = "This is a binary file." }
  elseif old.truncated or not after then
    return { diff = "", note = "This file is over the limit of 1 MiB for a diff, or can't be read." }
  end
  local sides = {}
  for index, text in ipairs({ before, after }) do
    require("secrets.api").learn_file(absolute(index == 1 and change.from or change.path), text)
    -- Git may convert line ends as it checks a file out.
    sides[index] = text:gsub("\r\n", "\n")
  end
  local diff = moonlet.text.diff(moonlet.text.masked(sides[1]), moonlet.text.masked(sides[2]))
  local note = "No line differs: what changed is a name, a mode, line ends, a secret or a submodule."
  return { diff = diff, note = diff == "" and note or nil }
end

---@param session panel.Session
---@param fields { path?: string } as `changes` gave it
---@return table?, front.Refusal?
function review.diff(session, fields)
  local agent, path = session.agent, fields.path or ""
  local changes, why = all_changes()
  if not changes then
    return http.refuse(409, why --[[@as string]])
  end
  for _, change in ipairs(changes) do
    if change.path == path and may_show(change, files.judge(agent)) then
      return compare(change)
    end
  end
  return http.refuse(404, path .. " has no changes that may be shown")
end

return review
