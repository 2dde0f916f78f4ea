-- The settings under which git runs unasked: a repository's own may name programs, and those must not run.

local child = require("std.child")
local lists = require("std.lists")
local repository = require("project.api").repository

local fs, paths = moonlet.fs, moonlet.paths

local MAX_INDEX_LISTING = 4 * 1024 * 1024
local MAX_SUBMODULES = 200
local NO_MONITOR = "core.fsmonitor=false"
local TAME = { NO_MONITOR, "core.hooksPath=/dev/null", "safe.bareRepository=explicit" }
---Keys that make even `git status` or `git diff` run a program, each with a value that does nothing, if there is one.
local RUNNERS = {
  ["^filter%..*%.clean$"] = "",
  ["^filter%..*%.smudge$"] = "",
  ["^filter%..*%.process$"] = "",
  ["^filter%..*%.required$"] = "false",
  ["^diff%..*%.textconv$"] = "cat",
  ["^gpg%..*program$"] = "false",
  ["^hook%..*%.command$"] = "true",
  ["^core%.alternaterefscommand$"] = "true",
  ["^diff%.external$"] = false,
  ["^diff%..*%.command$"] = false,
  ["^merge%..*%.driver$"] = "false",
}
---A partial clone fetches what it lacks, with these.
local FETCHERS =
  { "^core%.sshcommand$", "^core%.gitproxy$", "^core%.askpass$", "uploadpack$", "^credential", "^protocol%." }

---@class permissions.GitSettings
---@field overrides string[] as KEY=VALUE
---@field obstacle? string a key that names a program, and can't be overridden
---@field may_fetch? boolean with a program that the repository names
---@field users table<string, string> the user's own settings
---@field files string[] that git reads its settings from

local settings = {}

---Not `std.git`, which clears git's variables and overrides its settings: this must find what the command will.
---@param folder string
---@param limit? integer
---@param ... string
---@return child.Finished?
function settings.run(folder, limit, ...)
  local env = { GIT_OPTIONAL_LOCKS = "0", GIT_ALLOW_PROTOCOL = "", GIT_NO_LAZY_FETCH = "1" }
  local argv = { "git", "-c", NO_MONITOR, "-c", "log.showSignature=false", ... }
  return (
    child.run({ argv = argv, cwd = folder .. "/", env = env, stderr = "null", limit = limit, timeout = 30 })
  )
end

---@param found permissions.GitSettings
---@param key string
---@param value string
local function note_own(found, key, value)
  for pattern, idle in pairs(RUNNERS) do
    if key:find(pattern) and found.users[key] ~= value then
      found.obstacle = found.obstacle or (not idle or key:find("[='\n]")) and key or nil
      found.overrides[#found.overrides + 1] = idle and ("%s=%s"):format(key, found.users[key] or idle) or nil
    end
  end
end

---@param found permissions.GitSettings
---@param folder string
local function read_config(found, folder)
  local listed = settings.run(folder, nil, "config", "--list", "--null", "--show-scope", "--show-origin")
  if listed and (listed.code ~= 0 or listed.truncated) then
    found.obstacle = "a part that git can't list"
  end
  local is_partial, has_fetcher = false, false
  for scope, origin, key, value in
    (listed and listed.output or ""):gmatch("(%l+)\0([^\0]*)\0([^\n\0]*)\n?([^\0]*)\0")
  do
    found.files[#found.files + 1] = origin:match("^file:(/.*)")
    if scope == "global" or scope == "system" then
      found.users[key] = value
    elseif scope ~= "command" then
      note_own(found, key, value)
      is_partial = is_partial or key:find("promisor$") ~= nil or key:find("partialclone") ~= nil
      has_fetcher = has_fetcher
        or lists.find(FETCHERS, function(pattern)
          return key:find(pattern)
        end) ~= nil
    end
  end
  found.may_fetch = found.may_fetch or is_partial and has_fetcher
end

---@type table<string, { stamp: string, folders: string[] }>
local submodules = {}

---`git status` runs in each of these too, under its settings.
---@param root string
---@return string[] folders those that are checked out
local function submodules_of(root)
  local stamp = repository.index_stamp(root)
  if (submodules[root] or {}).stamp ~= stamp then
    local listed = settings.run(root, MAX_INDEX_LISTING, "ls-files", "--stage", "-z") or {}
    local folders = {}
    for name in ("\0" .. (listed.output or "")):gmatch("\000160000 [^\t]*\t([^\0]+)") do
      folders[#folders + 1] = root .. "/" .. name
    end
    for name in (listed.truncated and fs.read(root .. "/.gitmodules") or ""):gmatch("path%s*=%s*([^\r\n]+)") do
      folders[#folders + 1] = root .. "/" .. name
    end
    submodules[root] = { stamp = stamp, folders = folders }
  end
  return lists.filter(submodules[root].folders, function(folder)
    return fs.stat(folder .. "/.git")
  end)
end

---@param folders string[] where git may run
---@return permissions.GitSettings
function settings.read(folders)
  local found, waiting, seen = { overrides = {}, users = {}, files = {} }, {}, {}
  for _, folder in ipairs(folders) do
    found.obstacle = found.obstacle
      or repository.may_be_in_bare(folder) and "a folder that git takes for a bare repository"
      or nil
    waiting[#waiting + 1] = repository.root(folder)
  end
  for index, root in ipairs(waiting) do
    if index > MAX_SUBMODULES then
      found.obstacle = ("over %d submodules"):format(MAX_SUBMODULES)
      break
    elseif not seen[root] then
      seen[root] = true
      read_config(found, root)
      lists.extend(waiting, submodules_of(root))
    end
  end
  return found
end

---Git shows no diff and no match of a binary file. This file of attributes stands in for the user's, so it has those too.
---@param found permissions.GitSettings
---@param lines string[]
---@return string? path
local function attributes_with(found, lines)
  local usual = paths.config:match("^(.*)/") .. "/git/attributes"
  local text = ("%s\n%s\n"):format(
    fs.read(found.users["core.attributesfile"] or usual) or "",
    table.concat(lines, "\n")
  )
  local path = ("%s/sandbox/attributes-%s"):format(paths.state, moonlet.hash(text):sub(1, 16))
  return (fs.read(path) == text or fs.write(path, text, { private = true })) and path or nil
end

---@param env table<string, string|false>
---@param found permissions.GitSettings
---@param is_tame boolean else another part of the line may be a commit, whose hooks and filters must run
---@param attributes? string[]
---@return string? attributes_file
function settings.apply(env, found, is_tame, attributes)
  local all = is_tame and lists.extend({ table.unpack(TAME) }, found.overrides) or { NO_MONITOR }
  local file = attributes and attributes_with(found, attributes)
  all[#all + 1] = file and "core.attributesFile=" .. file
  for index, setting in ipairs(all) do
    all[index] = "'" .. setting:gsub("'", [['\'']]) .. "'"
  end
  env.GIT_CONFIG_PARAMETERS, env.GIT_OPTIONAL_LOCKS = table.concat(all, " "), "0"
  if is_tame then
    env.GIT_ALLOW_PROTOCOL, env.GIT_NO_LAZY_FETCH = "", "1"
  end
  return file
end

return settings
