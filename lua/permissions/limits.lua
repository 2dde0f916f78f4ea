-- Whether a deny or ask rule covers a call. The shell's modules load only for a call that has a command.

local hidden = require("permissions.hidden")
local lists = require("std.lists")
local places = require("project.api").places
local rule = require("permissions.rule")
local rulebook = require("permissions.rulebook")

local first = rulebook.first

local SEARCH_ADVICE =
  "It would reach a hidden file through its folder. Name other folders, or use the grep tool"
local HISTORY_ADVICE = "Git has a hidden file, and this could show it. Name other paths after --, or leave it out"
  .. " with -- . ':!PATH'"

local limits = {}

---@param list permissions.Rule[]
---@param reads string[]
---@param writes string[]
---@return permissions.Rule?
local function covering_paths(list, reads, writes)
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
---@param words shell.Word[]
---@return permissions.Rule? sure
---@return permissions.Rule? possible
local function covering_command(list, words)
  local wrappers = require("permissions.shell.wrappers")
  local texts, known_start = {}, nil
  for index, word in ipairs(words) do
    local is_unknown = word.dynamic or index == 1 and word.glob
    if is_unknown and not known_start then
      known_start = index > 1 and table.concat(texts, " ") .. " " or ""
    end
    texts[index] = index == 1 and wrappers.program(word) or word.text
  end
  local sure = first(list, "command", rule.matches_command, table.concat(texts, " "))
    or first(list, "command", rule.matches_command, wrappers.join(words))
    or first(list, "command", rule.matches_command, wrappers.join(words, "raw"))
  return sure, known_start and first(list, "command", rule.may_match_command, known_start)
end

---@param list permissions.Rule[]
---@param kind "read"|"write"
---@param folders string[]
---@return permissions.Rule? rule one that covers something inside them
local function covering_inside(list, kind, folders)
  return folders[1]
    and first(list, kind, function(candidate)
      return lists.find(hidden.matches(rule.globs(candidate)) or folders, function(path)
        return lists.find(folders, function(folder)
          return places.is_within(path, folder)
        end)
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
      return covering_paths(list, { path, path .. "/*" }, {})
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
    local is_vague = command.is_wrapped
      or lists.find(words, function(word)
        return word.dynamic
      end) ~= nil
    local git = require("permissions.shell.git").parse(wrappers.texts(words, 2), folder)
    local path = require("permissions.history").shown_by(git, globs, is_vague)
    if path then
      return covering_paths(list, { path }, {}) or first(list, "read"), HISTORY_ADVICE
    end
  end
end

---@param list permissions.Rule[]
---@param command shell.Command
---@param folders string[]
---@param is_enforced fun(): boolean
---@return permissions.Rule? rule
---@return string? advice
local function covering_files(list, command, folders, is_enforced)
  local reads, writes, trees = require("permissions.shell.touched")(command, folders)
  local sure = covering_paths(list, reads, writes)
    or covering_inside(list, "write", trees.changed)
    or covering_inside(list, "read", trees.changed)
  if sure then
    return sure
  end
  local by_folder = covering_search(list, command, folders) or covering_inside(list, "read", trees.copied)
  if by_folder and not is_enforced() then
    return by_folder, SEARCH_ADVICE
  elseif not command.is_respelt then
    return covering_history(list, command, folders)
  end
end

---@param list permissions.Rule[]
---@param line string
---@param is_enforced fun(): boolean
---@return permissions.Rule? sure
---@return string? doubt or, with `sure`, advice
local function covering_line(list, line, is_enforced)
  local script, obstacle, is_cut = require("permissions.shell.uncover")(line)
  local folders = require("permissions.shell.files").folders(script)
  local sure, possible = first(list, "command", rule.matches_command, line), nil
  local has_path_rules = first(list, "read") or first(list, "write")
  for _, command in ipairs(script) do
    local by_words, maybe = covering_command(list, command.words)
    sure, possible = sure or by_words, possible or maybe
    if has_path_rules and not sure then
      local by_files, advice = covering_files(list, command, folders, is_enforced)
      if by_files then
        return by_files, advice
      end
    end
  end
  possible = possible or obstacle and first(list, "command") or is_cut and has_path_rules or nil
  return sure,
    not sure and possible and ("%s may hide what %s covers"):format(obstacle or "an expansion", possible.text)
      or nil
end

---@param list permissions.Rule[] the deny rules, or the ask rules
---@param call moonlet.Call
---@param is_enforced? fun(): boolean whether the sandbox will keep it from the files in a folder that the rules hide
---@return permissions.Rule? sure one that covers the call
---@return string? doubt why it can't be ruled out that one does; or, with `sure`, what to do instead
function limits.covering(list, call, is_enforced)
  local access = call.access
  local sure = first(list, nil, rule.matches_call, call) or covering_paths(list, access.reads, access.writes)
  local doubt
  for _, host in ipairs(access.hosts) do
    sure = sure or first(list, "host", rule.matches_host, host)
  end
  for _, line in ipairs(list[1] and access.commands or {}) do
    local found, why = covering_line(list, line, is_enforced or function()
      return false
    end)
    sure, doubt = sure or found, (found or not doubt) and why or doubt
  end
  return sure, doubt
end

return limits
