-- What git's queries need before they run unasked: the repository's programs kept idle, and key files kept out of sight.

local git_output = require("permissions.shell.git_output")
local git_settings = require("permissions.git_settings")
local history = require("permissions.history")
local lists = require("std.lists")
local places = require("project.api").places
local repository = require("project.api").repository
local rule = require("permissions.rule")

local paths = moonlet.paths

local MAX_ATTRIBUTES_BYTES = 64 * 1024
local USUAL_KEY_FILES = { ".env", ".env.production", "a.pem", "a.key" }

---A repository's own attributes count for more than ours.
---@param root string
---@return boolean
local function diffs_key_files(root)
  local text = "\n" .. (moonlet.fs.read(root .. "/.gitattributes", { limit = MAX_ATTRIBUTES_BYTES }) or "")
  for pattern in text:gmatch("\n%s*([^#%s]+)[^\n]-%sdiff") do
    for _, name in ipairs(USUAL_KEY_FILES) do
      if moonlet.text.glob(pattern:match("[^/]*$"), name) or places.key_name("/" .. pattern) then
        return true
      end
    end
  end
  return false
end

---@param needs permissions.Needs
---@param command shell.GitCommand
---@return string? reason
local function weigh_output(needs, command)
  local root = repository.root(command.folder)
  local is_blind = not git_output.has_content(command) and command.action ~= "show"
  if
    not root
    or is_blind
    or git_output.minds_attributes(command)
      and not (diffs_key_files(root) or history.names_bare_object(command))
  then
    return nil
  end
  local base = rule.escape(root)
  local key_globs = lists.filter(places.key_globs(base), function(glob)
    return not glob:find("^!")
  end)
  key_globs[#key_globs + 1] = key_globs[#key_globs] .. "/**"
  local within = git_output.scope(command, root)
  local may_show_key = lists.find(history.holds(root, key_globs), function(path)
    return places.key_name(path) or path == root
  end) and history.shown_by(command, key_globs, false)
  needs.is_guarded = needs.is_guarded or may_show_key and true
  return may_show_key and "it may show a file that holds keys from git's history"
    or needs:objection_to_reading(within)
end

---@param needs permissions.Needs
---@param folders string[]
---@return string[] lines of attributes, under which git shows nothing of what may not be read
local function attributes(needs, folders)
  local lines = places.key_attributes()
  local root = repository.root(paths.workspace)
  local is_elsewhere = lists.find(folders, function(folder)
    return repository.root(folder) ~= root
  end)
  -- Other programs of the line may run git in repositories of their own.
  if root and not (needs.runs_programs or is_elsewhere) and needs:objection_to_reading({ root }) then
    local own = rule.escape(paths.workspace:sub(#root + 2)):gsub("%s", "[[:space:]]")
    return lists.extend({ "* -diff", "/" .. own .. "/** !diff" }, lines)
  end
  return lines
end

---@param needs permissions.Needs with its `git_commands`, all of which only read
---@return string? reason why they need approval all the same
return function(needs)
  local folders, names_key = {}, false
  for index, command in ipairs(needs.git_commands) do
    folders[index] = command.folder
    -- It has passed so far, so a rule allows that file.
    names_key = names_key
      or lists.find(require("permissions.shell.readers").git_paths(command), places.key_name) ~= nil
  end
  local found = git_settings.read(folders)
  needs.git_settings, needs.git_attributes = found, not names_key and attributes(needs, folders) or nil
  -- With a filter idle, a commit or a saved diff would be wrong.
  local needs_programs = needs.runs_programs or needs.redirects
  local program = found.obstacle
    or needs_programs and (found.overrides[1] or ""):match("^[^=]+")
    or needs_programs and found.may_fetch and "a way to fetch"
  if program then
    return ("git may run a program for this repository, which has %s"):format(program)
  end
  for _, command in ipairs(needs.git_commands) do
    local reason = weigh_output(needs, command)
    if reason then
      return reason
    end
  end
end
