-- The files that a command may have changed. In a repository, git holds all the others as they were.

local fs, paths = moonlet.fs, moonlet.paths

local MAX_FILES = 5000
local MAX_OUTPUT = 4 * 1024 * 1024
local CACHES = "**/{__pycache__,.pytest_cache,.mypy_cache,.ruff_cache,node_modules,.venv}/**"
---How many fields come before the path, in each kind of line from `git status`.
local STATUS_FIELDS = { ["1"] = 8, u = 10, ["?"] = 1 }

---@class receipt.Listing
---@field paths string[] absolute
---@field commit? string what all other files are as; "" before the first commit

local listing = {}

---@param args string[]
---@param limit? integer
---@return string? output
local function git(args, limit)
  local ran = require("std.git").run({ args = args, cwd = paths.repo, limit = limit or MAX_OUTPUT })
  return ran and ran.code == 0 and not ran.truncated and ran.output or nil
end

---@param root string
---@param names string[]
---@param commit? string
---@return receipt.Listing?
local function of_names(root, names, commit)
  local found, own = {}, paths.state .. "/"
  for _, name in ipairs(names) do
    local path = root:gsub("/$", "") .. "/" .. name
    if not (moonlet.text.glob(CACHES, name) or path:sub(1, #own) == own) then
      table.insert(found, path)
    end
  end
  return #found <= MAX_FILES and { paths = found, commit = commit } or nil
end

---@param since? string a commit
---@return receipt.Listing?
local function of_repository(since)
  local status =
    git({ "status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "-z", "-uall" })
  if not status then
    return nil
  end
  local names, commit = {}, status:match("# branch%.oid (%x+)") or ""
  for line in status:gmatch("[^\0]+") do
    local fields = STATUS_FIELDS[line:sub(1, 1)]
    names[#names + 1] = fields and line:match(("%S+ "):rep(fields) .. "(.*)")
  end
  if since and since ~= commit then
    local committed = since == "" and git({ "ls-files", "-z" })
      or git({ "diff", "--name-only", "--no-renames", "-z", since, "--" })
    for name in (committed or ""):gmatch("[^\0]+") do
      table.insert(names, name)
    end
  end
  return of_names(paths.repo --[[@as string]], names, commit)
end

---@param earlier? receipt.Listing the one to compare it with
---@return receipt.Listing? listing nil if there are too many
function listing.take(earlier)
  local in_repository = paths.repo
    and (not earlier or earlier.commit)
    and of_repository(earlier and earlier.commit)
  if in_repository or earlier and earlier.commit then
    return in_repository or nil
  end
  local names, is_cut = fs.walk(".", { limit = MAX_FILES, hidden = { "/" .. CACHES } })
  return names and not is_cut and of_names(paths.workspace, names) or nil
end

---@param commit? string
---@param wanted string[] absolute paths
---@return table<string, string> blobs git's id for each of them that the commit has
function listing.blobs(commit, wanted)
  local blobs, questions = {}, {}
  if not (commit and commit ~= "" and wanted[1]) then
    return blobs
  end
  for index, path in ipairs(wanted) do
    questions[index] = ("%s:%s\n"):format(commit, path:sub(#paths.repo + 2):gsub("\n", "?"))
  end
  local args = { "cat-file", "--batch-check=%(objectname) %(objecttype)" }
  local ran = require("std.git").run({ args = args, cwd = paths.repo, input = table.concat(questions) })
  for index, answer in ipairs(require("std.lists").lines(ran and ran.output or "")) do
    if wanted[index] then
      blobs[wanted[index]] = answer:match("^(%x+) blob$")
    end
  end
  return blobs
end

---@param id string
---@param limit integer
---@return string? content nil if it is longer
function listing.read_blob(id, limit)
  return git({ "cat-file", "blob", id }, limit)
end

return listing
