-- Whether a deny or ask rule covers a call. The shell's modules load only for a call that has a command.

local hidden = require("permissions.hidden")
local rule = require("permissions.rule")
local rulebook = require("permissions.rulebook")

local first = rulebook.first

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

---A search through a folder that holds a file which the rules hide.
---@param list permissions.Rule[]
---@param command shell.Command
---@param folders string[]
---@return permissions.Rule?
local function covering_search(list, command, folders)
  local globs = hidden.globs(list)
  for _, folder in ipairs(globs[1] and command.words[1] and folders or {}) do
    local reading = require("permissions.shell.readers").read(command.words, folder)
    local path = reading and reading.sees == "content" and hidden.shown_by(reading, globs)
    if path then
      return covering_paths(list, { path }, {})
    end
  end
end

---@param list permissions.Rule[]
---@param line string
---@return permissions.Rule? sure
---@return string? doubt
local function covering_line(list, line)
  local script, obstacle, is_cut = require("permissions.shell.uncover")(line)
  local folders = require("permissions.shell.files").folders(script)
  local sure, possible = first(list, "command", rule.matches_command, line), nil
  local has_path_rules = first(list, "read") or first(list, "write")
  for _, command in ipairs(script) do
    local by_words, maybe = covering_command(list, command.words)
    sure, possible = sure or by_words, possible or maybe
    if has_path_rules and not sure then
      local reads, writes = require("permissions.shell.touched")(command, folders)
      sure = covering_paths(list, reads, writes) or covering_search(list, command, folders)
    end
  end
  possible = possible or obstacle and first(list, "command") or is_cut and has_path_rules or nil
  return sure, possible and ("%s may hide what %s covers"):format(obstacle or "an expansion", possible.text)
end

---@param list permissions.Rule[] the deny rules, or the ask rules
---@param call moonlet.Call
---@return permissions.Rule? sure one that covers the call
---@return string? doubt why it can't be ruled out that one does
function limits.covering(list, call)
  local access = call.access
  local sure = first(list, nil, rule.matches_call, call) or covering_paths(list, access.reads, access.writes)
  local doubt
  for _, host in ipairs(access.hosts) do
    sure = sure or first(list, "host", rule.matches_host, host)
  end
  for _, line in ipairs(list[1] and access.commands or {}) do
    local found, why = covering_line(list, line)
    sure, doubt = sure or found, doubt or why
  end
  return sure, doubt
end

return limits
