-- Whether a deny or ask rule for files covers what a call or a command would get at.

local hidden = require("permissions.hidden")
local lists = require("std.lists")
local places = require("project.api").places
local rule = require("permissions.rule")

local first = require("permissions.rulebook").first

local SEARCH_ADVICE =
  "It would reach a hidden file through its folder. Name other folders, or use the grep tool"
local HISTORY_ADVICE = "Git has a hidden file, and this could show it. Name other paths after --, or leave it out"
  .. " with -- . ':!PATH'"

local file_limits = {}

---@param list permissions.Rule[]
---@param reads string[]
---@param writes string[]
---@return permissions.Rule?
function file_limits.covering_paths(list, reads, writes)
  local found
  for _, path in ipairs(reads) do
    found = found or first(list, "read", rule.matches_path, path)
  end
  -- An edit shows the file, and can move its secrets.
  for _, path in ipairs(writes) do
    found = found
      or first(list, "write", rule.matches_path, path)
      or first(list, "read", rule.matches_path, path)
  end
  return found
end

---@param list permissions.Rule[]
---@param kind "read"|"write"
---@param folders string[]
---@return permissions.Rule? rule one that covers something inside them
local function covering_inside(list, kind, folders)
  return folders[1]
    and first(list, kind, function(candidate)
      return lists.find(hidden.matches(rule.globs(candidate)) or folders, function(path)
        return places.holder(path, folders)
      end)
    end)
end

---A search through a folder that holds a file which the rules hide.
---@param list permissions.Rule[]
---@param command shell.Command
---@param folders string[]
---@return permissions.Rule?
local function covering_search(list, command, folders)
  local globs = hidden.globs(list)
  for _, folder in ipairs(globs[1] and command.words[1] and folders or {}) do
    local reading = require("permissions.shell.readers").search(command.words, folder)
    local path = reading and hidden.shown_by(reading, globs)
    if path then
      return file_limits.covering_paths(list, { path, path .. "/*" }, {})
    end
  end
end

---@param list permissions.Rule[]
---@param command shell.Command
---@param folders string[]
---@return permissions.Rule? rule
---@return string? advice
local function covering_history(list, command, folders)
  local wrappers, words, globs = require("permissions.shell.wrappers"), command.words, hidden.globs(list)
  for _, folder in ipairs(globs[1] and words[1] and wrappers.program(words[1]) == "git" and folders or {}) do
    local is_vague = command.is_wrapped or wrappers.has(words, "dynamic")
    local git = require("permissions.shell.git").parse(wrappers.texts(words, 2), folder)
    local path = require("permissions.history").shown_by(git, globs, is_vague)
    if path then
      return file_limits.covering_paths(list, { path }, {}) or first(list, "read"), HISTORY_ADVICE
    end
  end
end

---@param list permissions.Rule[]
---@param command shell.Command
---@param folders string[]
---@param is_enforced? fun(): boolean
---@return permissions.Rule? rule
---@return string? advice
function file_limits.covering_command(list, command, folders, is_enforced)
  if command.is_respelt then
    return nil
  end
  local reads, writes, trees = require("permissions.shell.touched")(command, folders)
  local sure = file_limits.covering_paths(list, reads, writes)
    or covering_inside(list, "write", trees.changed)
    or covering_inside(list, "read", trees.changed)
  if sure then
    return sure
  end
  local by_folder = covering_search(list, command, folders) or covering_inside(list, "read", trees.copied)
  if by_folder and not (is_enforced and is_enforced()) then
    return by_folder, SEARCH_ADVICE
  end
  return covering_history(list, command, folders)
end

return file_limits
