-- Files that a rule hides, and that git has copies of.

local git = require("permissions.shell.git")
local git_output = require("permissions.shell.git_output")
local git_settings = require("permissions.git_settings")
local lists = require("std.lists")
local places = require("project.api").places
local repository = require("project.api").repository

local MAX_LISTING = 4 * 1024 * 1024
local IN_INDEX = "ls-files -z --"
local IN_HISTORY = "log --all --reflog --full-history -m --root --no-renames --name-only --format= -z --"

local history = {}

---@type table<string, { stamp?: string, paths: string[], tracked: string[] }>
local known = {}

---Git's own patterns are only a first sieve, so they may match more than the glob does.
---@param glob string absolute
---@param root string
---@return string? pathspec
local function sieve(glob, root)
  local wide = glob:gsub("%b{}", "*"):gsub("%b[]", "*"):gsub("\\.", "?"):gsub("%*%*/", "*")
  local prefix = root .. "/"
  if wide:sub(1, #prefix) == prefix then
    return ":(top)" .. wide:sub(#prefix + 1)
  end
  local fixed = wide:match("^[^*?]*")
  local may_reach_in = #fixed < #wide and prefix:sub(1, #fixed) == fixed or prefix:find("[\\*?[{]")
  return may_reach_in and ":(top)*" .. (wide:match("[^*/]*$")) or nil
end

---@param root string
---@param globs string[]
---@param search string git's arguments for a list of names
---@return string[] paths among them that the globs match; the root itself if git could not tell
local function matching(root, globs, search)
  local arguments, pathspecs, found, seen = {}, {}, {}, {}
  for word in search:gmatch("%S+") do
    arguments[#arguments + 1] = word
  end
  for _, glob in ipairs(globs) do
    pathspecs[#pathspecs + 1] = sieve(glob, root)
  end
  local listed = pathspecs[1]
    and git_settings.run(root, MAX_LISTING, table.unpack(lists.extend(arguments, pathspecs)))
  if listed and (listed.truncated or not listed.code) then
    return { root }
  end
  for name in (listed and listed.output or ""):gmatch("[^\0\n][^\0]*") do
    local path = root .. "/" .. name
    local is_hidden = not seen[path]
      and lists.find(globs, function(glob)
        return moonlet.text.glob(glob, path)
      end)
    seen[path], found[#found + 1] = true, is_hidden and path or nil
  end
  return found
end

---The whole history is searched once. After that, what comes into the index is added.
---@param root string of a working tree
---@param globs string[]
---@return string[] paths real ones; the root itself if git could not tell
---@return string[] tracked those that are in the index now
function history.holds(root, globs)
  local key, stamp = root .. "\0" .. table.concat(globs, "\0"), repository.index_stamp(root)
  local entry = known[key] or { paths = matching(root, globs, IN_HISTORY) }
  if entry.stamp ~= stamp then
    entry.tracked = matching(root, globs, IN_INDEX)
    lists.extend(entry.paths, lists.without(entry.tracked, entry.paths))
  end
  entry.stamp, known[key] = stamp, entry
  return entry.paths, entry.tracked
end

---@param paths string[]
---@return string[] roots of the working trees that they are in, each once
function history.roots_of(paths)
  local roots, seen = {}, {}
  for _, path in ipairs(paths) do
    local root = repository.root(path)
    if root and not seen[root] then
      seen[root], roots[#roots + 1] = true, root
    end
  end
  return roots
end

---Git can be told to look into submodules.
---@param root string
---@param globs string[]
---@return string[] paths
local function held_within(root, globs)
  local held, has_submodules = {}, moonlet.fs.stat(root .. "/.gitmodules")
  local inside = has_submodules and require("permissions.hidden").matches(globs) or {}
  for _, each in ipairs(history.roots_of(lists.extend({ root }, inside))) do
    lists.extend(held, places.is_within(each, root) and history.holds(each, globs) or nil)
  end
  return held
end

---Whether it names an object by its id that is no commit, and so could be any file or folder.
---@param command shell.GitCommand
---@return boolean
function history.names_bare_object(command)
  local shows_objects = command.action == "show"
    or command.action == "diff"
    or command.action == "grep"
    or command.action == "cat-file"
  for _, operand in ipairs(shows_objects and command.operands or {}) do
    for id in operand:gsub(":.*", ""):gmatch("%f[%w]%x%x%x%x+%f[%W]") do
      local kind = (git_settings.run(command.folder, nil, "cat-file", "-t", id) or {}).output
      if kind == "blob\n" or kind == "tree\n" then
        return true
      end
    end
  end
  return false
end

---@param command shell.GitCommand
---@param globs string[]
---@param is_vague boolean some of its words are not known
---@return string? path of a hidden file that it may show
function history.shown_by(command, globs, is_vague)
  local root = repository.root(command.folder)
  local may_show = git_output.has_content(command, is_vague)
  local held = root and (may_show or command.action == "show") and held_within(root, globs) or {}
  if not (root and held[1]) then
    return nil
  elseif is_vague or history.names_bare_object(command) then
    return held[1]
  end
  local within, except = git_output.scope(command, root)
  -- Whatever its options, `show` prints a file that it is given.
  within = may_show and within or git.named_from_root(command, root)
  return lists.find(held, function(path)
    return path == root or places.holder(path, within) and not places.holder(path, except)
  end)
end

return history
