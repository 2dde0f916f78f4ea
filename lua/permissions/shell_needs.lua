-- What a shell line needs approval for. Every part of it must be allowed or plainly only read, or it must be a query.

local always = require("permissions.always")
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

---One line being weighed.
---@class permissions.Line
---@field text string
---@field folders string[] none if they aren't known
---@field has_glob boolean

---A star must not stretch over several commands, so only a rule without one can allow a line as a whole.
---@param candidate permissions.Rule
---@param line string
---@return boolean
local function is_for_line(candidate, line)
  return candidate.pattern == "*" or "Bash(" .. candidate.pattern .. ")" == always.exactly(line)
end

---@param needs permissions.Needs
---@param reading shell.Reading
---@param line permissions.Line
---@return string? reason why even reading that needs approval
local function objection(needs, reading, line)
  local reason = needs:objection_to_reading(reading.paths, line.has_glob)
  if reason then
    return reason
  end
  local globs = hidden.globs(needs.rules.deny, needs.rules.ask)
  local path, is_unsure = hidden.shown_by(reading, globs, reading.sees == "content")
  if path then
    -- The sandbox keeps a query from what is in a file, and not from its name.
    needs.is_guarded, needs.lists_hidden = true, needs.lists_hidden or reading.sees == "tree"
    local what = places.key_name(path .. "/") or places.key_name(path)
    return ("it would show %s; the grep and list_dir tools leave those out"):format(
      what and "a file that may hold keys" or "a file that a rule hides"
    )
  end
  return is_unsure and "there are too many files to tell whether it would show a hidden one" or nil
end

---@param needs permissions.Needs
---@param words shell.Word[]
---@param line permissions.Line
---@return boolean only_reads
---@return string? objection
local function as_reader(needs, words, line)
  local reason
  for _, folder in ipairs(line.folders) do
    local reading = readers.read(words, folder)
    if not reading then
      return false
    end
    needs.git_commands[#needs.git_commands + 1] = reading.git
    needs.globs_options = needs.globs_options or reading.globs_options
    reason = reason or objection(needs, reading, line)
  end
  return line.folders[1] ~= nil, reason
end

---`git -C DIR commit` is judged as `cd DIR && git commit`.
---@param needs permissions.Needs
---@param words shell.Word[]
---@param line permissions.Line
---@return shell.Word[] words
---@return boolean has_moved
local function without_git_folder(needs, words, line)
  if words[1].raw == "git" and words[4] and words[2].raw == "-C" and not words[3].glob then
    local paths, is_known = files.named({ words[3] }, line.folders)
    if is_known and paths[1] and not needs:objection_to_reading(paths) then
      return table.move(words, 4, #words, 2, { words[1] }),
        words[3].text ~= "." and paths[1] ~= moonlet.paths.workspace
    end
  end
  return words, false
end

---@param needs permissions.Needs
---@param command shell.Command
---@param spellings shell.Word[][]
---@return boolean
local function is_allowed(needs, command, spellings)
  local stands_alone = always.stands_alone(command)
  local function covers(candidate, text)
    -- "Always" was said to one line, with its own input and variables.
    local is_too_wide = not stands_alone
      and candidate.source == "saved"
      and not candidate.pattern:find("%f[\\*]%*")
    return not is_too_wide and rule.matches_command(candidate, text)
  end
  return lists.find(spellings, function(words)
    -- Without its quotes, one word with a space in it could pass for two.
    return needs:is_allowed("command", covers, wrappers.join(words, "raw"))
      or not words[1].text:find("%s") and needs:is_allowed("command", covers, wrappers.join(words))
  end) ~= nil
end

---@param needs permissions.Needs
---@param command shell.Command
---@param line permissions.Line
local function weigh_words(needs, command, line)
  local is_bare = effects.assigns_harmlessly(command)
  local words = is_bare and wrappers.strip(command.words)
    or lists.extend({ table.unpack(command.assignments) }, command.words)
  if not words[1] then
    return
  end
  local plain, has_moved = without_git_folder(needs, words, line)
  local has_rule = is_allowed(needs, command, { words, plain, is_bare and command.words or nil })
  local only_reads, reason = false, nil
  if is_bare and not has_rule then
    only_reads, reason = as_reader(needs, words, line)
  end
  needs.runs_programs = needs.runs_programs or not only_reads
  if not has_rule and (reason or not only_reads) then
    local raw = wrappers.join(plain, "raw")
    needs:add(
      reason or ("it runs %s"):format(moonlet.text.clip(raw:match("[^\n]*"), REASON_BYTES)),
      always.rule_for(raw, command, has_moved or #line.folders ~= 1) or always.exactly(line.text)
    )
  end
end

---@param needs permissions.Needs
---@param command shell.Command
---@param line permissions.Line
local function weigh_redirections(needs, command, line)
  for _, kind in ipairs({ "read", "write" }) do
    local words = kind == "read" and command.reads or command.writes
    local paths, is_complete =
      files.named(words, line.folders[1] and line.folders or { moonlet.paths.workspace })
    local is_known = is_complete and not wrappers.has(words, "glob") and (line.folders[1] or not paths[1])
    needs.redirects = needs.redirects or not is_known or kind == "write" and paths[1] ~= nil
    for _, path in ipairs(is_known and paths or {}) do
      needs:path(kind, path)
    end
    if not is_known then
      needs:add("it is not clear which file it redirects", always.exactly(line.text))
    end
  end
end

---@param needs permissions.Needs
---@param text string
local function weigh_plainly(needs, text)
  local script, obstacle = parse(text)
  if not script then
    needs.runs_programs = true
    return needs:add(("the line can't be judged, as it has %s"):format(obstacle), always.exactly(text))
  end
  local folders, is_located = files.folders(script)
  local line = { text = text, folders = is_located and folders or {}, has_glob = text:find("[*?[]") ~= nil }
  for _, command in ipairs(script) do
    weigh_words(needs, command, line)
    weigh_redirections(needs, command, line)
  end
  if needs.globs_options and (needs.runs_programs or needs.redirects) then
    needs:add(
      "a wildcard in it could become an option, if it makes such a file; write ./* for *",
      always.exactly(text)
    )
  end
end

---What can't be judged from its words needs no approval if it is a query, and the sandbox can hold it to that.
---@param needs permissions.Needs
---@param text string
local function weigh_as_query(needs, text)
  local query = needs.may_confine and not needs.lists_hidden and require("permissions.shell.query_line")(text)
  if query and not needs:objection_to_reading(query.paths) and require("sandbox.api").can_confine() then
    needs.reasons, needs.missing, needs.query, needs.git_commands = {}, {}, query, query.git_commands
    needs.runs_programs, needs.redirects = false, false
  end
end

---@param needs permissions.Needs
---@param text string
return function(needs, text)
  if needs:is_allowed("command", is_for_line, text) then
    needs.runs_programs = true
    return
  end
  weigh_plainly(needs, text)
  if needs.reasons[1] then
    weigh_as_query(needs, text)
  end
  if needs.git_commands[1] and not needs.reasons[1] then
    local reason = require("permissions.git_needs")(needs)
    if reason then
      needs:add(reason, always.exactly(text))
    end
  end
  -- A rule for the whole line makes those for its parts needless.
  local whole = always.exactly(text)
  for _, missing in ipairs(needs.missing) do
    needs.missing = missing == whole and { whole } or needs.missing
  end
end
