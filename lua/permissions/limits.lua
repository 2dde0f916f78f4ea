-- Whether a deny or ask rule covers a call. The shell's modules load only for a call that has a command.

local file_limits = require("permissions.file_limits")
local rule = require("permissions.rule")
local rulebook = require("permissions.rulebook")

local first = rulebook.first

local limits = {}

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
---@param line string
---@param is_enforced? fun(): boolean
---@return permissions.Rule? sure
---@return string? doubt
---@return string? advice
local function covering_line(list, line, is_enforced)
  local script, obstacle, is_cut = require("permissions.shell.uncover")(line)
  local folders = require("permissions.shell.files").folders(script)
  local sure, possible = first(list, "command", rule.matches_command, line), nil
  local has_path_rules = first(list, "read") or first(list, "write")
  for _, command in ipairs(script) do
    local by_words, maybe = covering_command(list, command.words)
    sure, possible = sure or by_words, possible or maybe
    if has_path_rules and not sure then
      local by_files, advice = file_limits.covering_command(list, command, folders, is_enforced)
      if by_files then
        return by_files, nil, advice
      end
    end
  end
  possible = possible or obstacle and first(list, "command") or is_cut and has_path_rules or nil
  return sure, possible and ("%s may hide what %s covers"):format(obstacle or "an expansion", possible.text)
end

---@param list permissions.Rule[] the deny rules, or the ask rules
---@param call moonlet.Call
---@param is_enforced? fun(): boolean whether the sandbox will keep it from the files in a folder that the rules hide
---@return permissions.Rule? sure one that covers the call
---@return string? doubt why it can't be ruled out that one does
---@return string? advice what to do instead of what it covers
function limits.covering(list, call, is_enforced)
  local access = call.access
  local sure = first(list, nil, rule.matches_call, call)
    or file_limits.covering_paths(list, access.reads, access.writes)
  local doubt, advice
  for _, host in ipairs(access.hosts) do
    sure = sure or first(list, "host", rule.matches_host, host)
  end
  for _, line in ipairs(list[1] and access.commands or {}) do
    local found, why, way_out = covering_line(list, line, is_enforced)
    sure, doubt, advice = sure or found, doubt or why, advice or way_out
  end
  return sure, doubt, advice
end

return limits
