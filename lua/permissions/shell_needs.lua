-- What a shell line needs approval for. Every part of it must be allowed, or plainly only read.

local effects = require("permissions.shell.effects")
local files = require("permissions.shell.files")
local hidden = require("permissions.hidden")
local lists = require("std.lists")
local parse = require("permissions.shell.parse")
local places = require("project.api").places
local readers = require("permissions.shell.readers")
local rule = require("permissions.rule")
local wrappers = require("permissions.shell.wrappers")

local REASON_BYTES = 60
---For these, "always" offers the subcommand with any arguments. For all others, only the very command.
local HAS_SUBCOMMANDS = lists.set("bun cargo dotnet git go gradle just make mvn npm pnpm yarn")

---@param line string
---@return string
local function exactly(line)
  local trimmed = line:find("%S") and line:match("^%s*(.*%S)") or ":"
  return ("Bash(%s)"):format((trimmed:gsub("%*", "\\*")))
end

---A star must not stretch over several commands, so only a rule without one can allow a line as a whole.
---@param candidate permissions.Rule
---@param line string
---@return boolean
local function is_for_line(candidate, line)
  return candidate.pattern == "*" or "Bash(" .. candidate.pattern .. ")" == exactly(line)
end

---@param needs permissions.Needs
---@param reading shell.Reading
---@return string? reason why even reading that needs approval
local function objection(needs, reading)
  local reason = needs:objection_to_reading(reading.paths)
  if reason then
    return reason
  end
  local globs = hidden.globs(needs.rules.deny, needs.rules.ask)
  local path, is_unsure = hidden.shown_by(reading, globs, reading.sees == "content")
  if path then
    needs.is_guarded = true
    local what = places.key_name(path) and "a file that may hold keys" or "a file that a rule hides"
    return ("it would show %s; the grep and list_dir tools leave those out"):format(what)
  end
  return is_unsure and "there are too many files to tell whether it would show a hidden one" or nil
end

---@param needs permissions.Needs
---@param words shell.Word[]
---@param folders string[]
---@return boolean only_reads
---@return string? objection
local function as_reader(needs, words, folders)
  local reason
  for _, folder in ipairs(folders) do
    local reading = readers.read(words, folder)
    if not reading then
      return false
    end
    needs.runs_git, reason = needs.runs_git or reading.runs_git, reason or objection(needs, reading)
  end
  return folders[1] ~= nil, reason
end

---@param needs permissions.Needs
---@param command shell.Command
---@param folders string[] none if they aren't known
local function weigh_words(needs, command, folders)
  local is_bare = effects.assigns_harmlessly(command)
  local words = is_bare and wrappers.strip(command.words)
    or lists.extend({ table.unpack(command.assignments) }, command.words)
  if not words[1] then
    return
  end
  local raw = wrappers.join(words, "raw")
  -- Without its quotes, one word with a space in it could pass for two.
  local unquoted = not words[1].text:find("%s") and wrappers.join(words) or raw
  local is_allowed = needs:is_allowed("command", rule.matches_command, raw)
    or needs:is_allowed("command", rule.matches_command, unquoted)
    or needs:is_allowed("command", rule.matches_command, wrappers.join(command.words, "raw")) and is_bare
  local only_reads, reason = false, nil
  if is_bare and not is_allowed then
    only_reads, reason = as_reader(needs, words, folders)
  end
  needs.runs_programs = needs.runs_programs or not only_reads
  if not is_allowed and (reason or not only_reads) then
    local program, subcommand = raw:match("^(%l+) (%l[%l-]*)%f[ \0]")
    local is_general = not only_reads and HAS_SUBCOMMANDS[program]
    needs:add(
      reason or ("it runs %s"):format(moonlet.text.clip(raw:match("[^\n]*"), REASON_BYTES)),
      is_general and ("Bash(%s %s *)"):format(program, subcommand) or exactly(raw)
    )
  end
end

---@param needs permissions.Needs
---@param line string
return function(needs, line)
  if needs:is_allowed("command", is_for_line, line) then
    needs.runs_programs = true
    return
  end
  local script, obstacle = parse(line)
  if not script then
    needs.runs_programs = true
    return needs:add(("the line can't be judged, as it has %s"):format(obstacle), exactly(line))
  end
  local folders, is_located = files.folders(script)
  for _, command in ipairs(script) do
    weigh_words(needs, command, is_located and folders or {})
    for _, kind in ipairs({ "read", "write" }) do
      local paths, is_complete = files.named(kind == "read" and command.reads or command.writes, folders)
      local is_known = is_complete and (is_located or not paths[1])
      needs.redirects = needs.redirects or not is_known or kind == "write" and paths[1] ~= nil
      for _, path in ipairs(is_known and paths or {}) do
        needs:path(kind, path)
      end
      if not is_known then
        needs:add("it is not clear which file it redirects", exactly(line))
      end
    end
  end
end
