-- The files that rules hide, and whether a command would show one by way of its folder.

local lists = require("std.lists")
local places = require("project.api").places
local rule = require("permissions.rule")

local fs = moonlet.fs

local MAX_FILES = 20000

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

---@param folder string
---@param reading shell.Reading
---@param only? string a glob for the names that matter
---@return string[] names
---@return any is_cut
local function files_in(folder, reading, only)
  if (fs.stat(folder) or {}).kind ~= "folder" then
    return {}, false
  elseif reading.sees == "names" then
    return fs.list(folder) or {}, false
  end
  local names, is_cut =
    fs.walk(folder, { ignored = not reading.skips_ignored, glob = only, limit = MAX_FILES })
  return names or {}, is_cut
end

---@param reading shell.Reading
---@param globs string[]
---@param minds_keys? boolean key files count as hidden too
---@return string? path of a hidden file that it would show
---@return boolean? is_unsure there were too many to look at
function hidden.shown_by(reading, globs, minds_keys)
  if not (reading.sees and (globs[1] or minds_keys)) then
    return nil
  end
  local is_unsure = false
  for _, folder in ipairs(reading.paths) do
    local names, is_cut = files_in(folder, reading, not globs[1] and places.KEY_FILES or nil)
    is_unsure = is_unsure or is_cut and true
    for _, name in ipairs(names) do
      local path = (folder .. "/" .. name):gsub("/$", "")
      local is_hidden = minds_keys and places.key_name(path)
      for _, glob in ipairs(globs) do
        is_hidden = is_hidden or moonlet.text.glob(glob, path)
      end
      if is_hidden and not (reading.skips_dotfiles and name:find("^%.")) then
        return path
      end
    end
  end
  return nil, is_unsure
end

return hidden
