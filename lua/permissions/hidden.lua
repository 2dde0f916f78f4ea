-- The files that rules hide, and whether a command would show one by way of its folder.

local lists = require("std.lists")
local places = require("project.api").places
local rule = require("permissions.rule")

local fs, paths = moonlet.fs, moonlet.paths

---Deeper than a path can be.
local ANY_DEPTH = 20000
---Each takes a mount, or a rule for all that is beside it.
local MAX_MATCHES = 5000
---What looks like a key in these is a library's sample or list of authorities, and they hold most of a project's files.
local LIBRARIES = "{node_modules,site-packages,__pycache__}"

local hidden = {}

---@param ... permissions.Rule[]
---@return string[] globs of what they keep from being read
function hidden.globs(...)
  local globs = {}
  for _, list in ipairs({ ... }) do
    for _, candidate in ipairs(list) do
      if candidate.kind == "read" then
        lists.extend(globs, rule.globs(candidate))
      end
    end
  end
  return globs
end

---@param glob string
---@return string stem which matches the folder itself, where the glob matches all that is in it
local function stem_of(glob)
  return (glob:gsub("/%*%*$", ""):gsub("/%*%*$", ""))
end

---@param found string[]
---@param root string
---@param options moonlet.WalkOptions
---@return boolean is_cut
local function add_matches(found, root, options)
  options.only_hidden, options.limit = true, MAX_MATCHES
  local names, is_cut = fs.walk(root, options)
  for _, name in ipairs(names or {}) do
    found[#found + 1] = ("%s/%s"):format(root:gsub("/$", ""), name:gsub("/$", ""))
  end
  return names ~= nil and is_cut == true
end

---@param found string[]
---@param is_cut boolean
---@return string[]? paths real ones, of files and folders
---@return string? why
local function real_paths(found, is_cut)
  if is_cut then
    return nil, ("there are over %d files to keep from the command"):format(MAX_MATCHES)
  end
  local list, seen = {}, {}
  for _, path in ipairs(found) do
    local real, kind = fs.resolve(path), (fs.stat(path) or {}).kind
    list[#list + 1] = not seen[real] and (kind == "file" or kind == "folder") and real or nil
    seen[real] = true
  end
  return list
end

---What globs match now. A folder stands for all that is in it. For `**`, only the project is searched, of what is above it.
---@param globs string[] absolute
---@return string[]? paths
---@return string? why
function hidden.matches(globs)
  local found, searches, is_cut = {}, {}, false
  for _, glob in ipairs(globs) do
    local stem = stem_of(glob)
    local wild_at = stem:gsub("\\.", "--"):find("/[^/]*[*?[{]")
    local root = stem:sub(1, (wild_at or 0) - 1):gsub("\\(.)", "%1"):gsub("^$", "/")
    if wild_at then
      local is_deep = stem:find("**", wild_at, true)
      root = is_deep and places.is_within(paths.project, root) and paths.project or root
      local depth = is_deep and ANY_DEPTH or select(2, stem:sub(wild_at):gsub("/", ""))
      searches[root] = searches[root] or { hidden = {}, depth = 0, ignored = true }
      -- A bare name is matched much faster than a path.
      local name = stem:sub(1, wild_at - 1) == rule.escape(root) and stem:match("^/%*%*/([^/!]+)$", wild_at)
      table.insert(searches[root].hidden, name or stem)
      searches[root].depth = math.max(searches[root].depth, depth)
    else
      found[#found + 1] = root
    end
  end
  for root, options in pairs(searches) do
    is_cut = add_matches(found, root, options) or is_cut
  end
  return real_paths(found, is_cut)
end

---@param roots string[]
---@param skips_ignored? boolean
---@return string[]? paths of the files and folders in them that may hold keys
---@return string? why
function hidden.key_files(roots, skips_ignored)
  local found, is_cut, searched, globs = {}, false, {}, { LIBRARIES }
  for _, glob in ipairs(places.key_globs("")) do
    globs[#globs + 1] = glob:gsub("/%*%*/", "")
  end
  for _, root in ipairs(roots) do
    if not places.holder(root, searched) and (fs.stat(root) or {}).kind == "folder" then
      searched[#searched + 1] = root
      is_cut = add_matches(found, root, { hidden = globs, ignored = not skips_ignored }) or is_cut
    end
  end
  return real_paths(
    lists.filter(found, function(path)
      -- A folder called .env is a Python environment.
      return places.key_name((fs.stat(path) or {}).kind == "folder" and path .. "/" or path)
    end),
    is_cut
  )
end

---@param reading shell.Reading
---@param globs string[]
---@param minds_keys? boolean key files count as hidden too
---@return string? path of a hidden file that it would show, or of a hidden folder whose names it would
---@return boolean? is_unsure there were too many to look at
function hidden.shown_by(reading, globs, minds_keys)
  local is_unsure, stems = false, {}
  for index, glob in ipairs(globs) do
    stems[index] = stem_of(glob)
  end
  for _, folder in ipairs((reading.sees == "tree" or reading.sees == "content") and reading.paths or {}) do
    local found = {}
    if stems[1] and (fs.stat(folder) or {}).kind == "folder" then
      is_unsure = add_matches(found, folder, { hidden = stems, ignored = not reading.skips_ignored })
        or is_unsure
    end
    local keys = hidden.key_files(minds_keys and { folder } or {}, reading.skips_ignored)
    is_unsure = is_unsure or not keys
    for _, path in ipairs(lists.extend(found, keys)) do
      local is_skipped = reading.skips_dotfiles
        and places.is_within(path, folder)
        and path:find("/.", #folder + 1, true)
      if not is_skipped and (reading.sees == "content" or (fs.stat(path) or {}).kind == "folder") then
        return path
      end
    end
  end
  return nil, is_unsure
end

return hidden
