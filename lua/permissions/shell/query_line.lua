-- A line that is nothing but queries, and what it names.

local effects = require("permissions.shell.effects")
local files = require("permissions.shell.files")
local git = require("permissions.shell.git")
local lists = require("std.lists")
local parse = require("permissions.shell.parse")
local places = require("project.api").places
local queries = require("permissions.shell.queries")
local readers = require("permissions.shell.readers")
local wrappers = require("permissions.shell.wrappers")

---Reading the scripts of sed and awk takes quadratic time.
local MAX_BYTES = 8 * 1024
---Their first operand is a pattern or a program.
local HAS_PATTERN = lists.set("awk egrep fd fgrep gawk grep jq mawk pgrep rg sed yq zgrep")
local NAMES_NO_FILE = lists.set("command date expr printenv read type whereis which")
---These tell that a key file is there, and the sandbox keeps them from what is in it.
local SEES_NO_CONTENT =
  lists.set(": [ [[ du echo ls readlink realpath stat test check-ignore ls-files status")
---Git takes these for the names of objects, and prints those whatever they are.
local SHOWS_OBJECTS = lists.set("blame cat-file grep show")

---@class shell.QueryLine
---@field paths string[] those that it plainly names; the sandbox keeps it from the rest
---@field git_commands shell.GitCommand[]
---@field reads_anywhere? boolean it is confined only for the sake of deny rules, or of plan mode

---@param command shell.Command
---@return boolean
local function assigns_nothing_in_use(command)
  return not lists.find(command.assignments, function(assignment)
    local name = assignment.raw:match("^[^+=]*")
    local is_local = effects.only_assigns(command)
      and not os.getenv(name)
      and not name:find("^PS%d")
      and not name:find("^BASH")
    return not (is_local or name == "IFS" or effects.is_harmless(assignment.raw))
  end)
end

---@param word shell.Word
---@return shell.Word word with a leading $HOME as ~
local function with_home(word)
  local rest = not word.raw:find("^'")
    and (word.text:match("^%$HOME(/[^$`{]*)$") or word.text:match("^%${HOME}(/[^$`{]*)$"))
  return (rest or word.text == "$HOME")
      and { text = "~" .. (rest or ""), raw = word.raw, home = true, glob = word.glob }
    or word
end

---@param found shell.QueryLine
---@param name string of the program, or git's action
---@param path string
local function add_path(found, name, path)
  local is_only_seen = SEES_NO_CONTENT[name] and places.key_name(path) and places.is_in_workspace(path)
  found.paths[#found.paths + 1] = not is_only_seen and path or nil
end

---@param found shell.QueryLine
---@param words shell.Word[]
---@param folders string[]
local function add_paths(found, words, folders)
  local name = words[1].text
  local is_pattern = HAS_PATTERN[name] == true
  for index = 2, #words do
    local word, before = with_home(words[index]), words[index - 1].text
    local is_option = word.text:find("^%-") ~= nil
    -- As in `cut -d /`.
    local is_separator = word.text == "/" and before:find("^%-[dFst]$") and name ~= "ls"
    local takes_files = word.glob or not (NAMES_NO_FILE[name] or readers.is_fileless(name))
    if takes_files and not (is_option or is_separator or is_pattern) then
      for _, path in ipairs((files.named({ word }, folders))) do
        if word.glob or word.home or moonlet.fs.stat(path) then
          add_path(found, name, path)
        end
      end
    end
    is_pattern = is_pattern and is_option
  end
end

---@param found shell.QueryLine
---@param words shell.Word[]
---@param folders string[]
---@return boolean is_query
local function add_git(found, words, folders)
  local texts, is_vague = wrappers.texts(words, 2), wrappers.has(words, "dynamic")
  for _, folder in ipairs(folders) do
    local command = git.parse(texts, folder)
    local may_print_any = is_vague
      and SHOWS_OBJECTS[command.action]
      and not command.paths
      and require("permissions.shell.git_output").has_content(command)
    if may_print_any or not git.is_query(command) then
      return false
    end
    table.insert(found.git_commands, command)
    for _, path in ipairs(readers.git_paths(command)) do
      add_path(found, command.action, path)
    end
  end
  return true
end

---@param found shell.QueryLine
---@param command shell.Command
---@param folders string[]
---@return boolean is_query
local function add_command(found, command, folders)
  local words = wrappers.strip(command.words)
  local written, are_writes_known = files.named(command.writes, folders)
  local connects = lists.find(command.reads, function(word)
    return word.text:find("^/dev/[tu][cd]p/")
  end)
  if written[1] or not are_writes_known or connects or not assigns_nothing_in_use(command) then
    return false
  end
  lists.extend(found.paths, (files.named(command.reads, folders)))
  local name = words[1] and words[1].text
  if not name then
    return true
  elseif words[1].dynamic then
    return false
  elseif name == "git" then
    return add_git(found, words, folders)
  elseif name == "export" then
    return words[2] ~= nil and not words[3] and effects.is_harmless(words[2].raw)
  elseif name == "printf" or name == "set" then
    return readers.read(words, folders[1]) ~= nil
  end
  add_paths(found, words, folders)
  local texts = wrappers.texts(words, 1)
  -- In a script, a variable mostly stands for a line's number.
  for index, word in ipairs(name == "sed" and words or {}) do
    texts[index] = word.dynamic
        and word.text:gsub("%$%b()", "1"):gsub("%$%b{}", "1"):gsub("%$[%a_][%w_]*", "1")
      or word.text
  end
  return queries.includes(texts)
end

---@param line string
---@return shell.QueryLine? nil if it may be meant to do more than read
return function(line)
  local is_candidate = #line <= MAX_BYTES and not line:find("^%s*#%s*outside%-sandbox")
  -- An array's index in a sum could hide a command.
  local script = is_candidate and parse(line, not line:find("%w%["))
  if not script then
    return nil
  end
  local found, folders = { paths = {}, git_commands = {} }, files.folders(script)
  for _, command in ipairs(script) do
    if not add_command(found, command, folders) then
      return nil
    end
  end
  return found
end
