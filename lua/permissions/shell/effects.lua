-- What a shell line can do, whatever the rules say.

local files = require("permissions.shell.files")
local lists = require("std.lists")
local parse = require("permissions.shell.parse")
local readers = require("permissions.shell.readers")
local wrappers = require("permissions.shell.wrappers")

---Variables that can't change which code runs.
local HARMLESS = lists.set("CI LANG LC_ALL NODE_ENV NO_COLOR PYTHONUNBUFFERED RUST_BACKTRACE RUST_LOG TZ")
---As moonlet sets them anyway, with or without GIT_ before them.
local IDLE_HELPERS = lists.set("PAGER=cat EDITOR=true")

---With git, these still leave a line blind to what is in a file.
local FILE_TOOLS = lists.set("mkdir rm touch")

local effects = {}

---@param assignment string
---@return boolean
function effects.is_harmless(assignment)
  return HARMLESS[assignment:match("^[^+=]*")] or IDLE_HELPERS[(assignment:gsub("^GIT_", ""))] == true
end

---Its variables then reach no program. The head of a loop over a wildcard is parsed as `:`.
---@param command shell.Command
---@return boolean
function effects.only_assigns(command)
  return not command.words[1] or command.words[1].raw == ":"
end

---@param command shell.Command
---@return boolean
function effects.assigns_harmlessly(command)
  for _, assignment in ipairs(command.assignments) do
    local name = assignment.raw:match("^[^+=]*")
    local is_local = effects.only_assigns(command) and name:find("^%l[%l%d_]*$") and not os.getenv(name)
    if not (is_local or effects.is_harmless(assignment.raw)) then
      return false
    end
  end
  return true
end

---@param command shell.Command
---@param folders string[] where it may run
---@return boolean
local function command_only_reads(command, folders)
  local written, are_writes_known = files.named(command.writes, folders)
  local _, are_reads_known = files.named(command.reads, folders)
  if written[1] or not (are_writes_known and are_reads_known and effects.assigns_harmlessly(command)) then
    return false
  end
  local words = wrappers.strip(command.words)
  for _, folder in ipairs(words[1] and folders or {}) do
    if not readers.read(words, folder) then
      return false
    end
  end
  return true
end

---Whether it plainly changes nothing.
---@param line string
---@return boolean
function effects.only_reads(line)
  local script = parse(line)
  if not script then
    return false
  end
  local folders, is_located = files.folders(script)
  for _, command in ipairs(script) do
    if not (is_located and command_only_reads(command, folders)) then
      return false
    end
  end
  return true
end

---@param words shell.Word[]
---@param folder string
---@return boolean
local function is_blind_git(words, folder)
  for index, word in ipairs(words) do
    if word.dynamic and not (index > 1 and words[index - 1].text:find("^%-%a*m$")) then
      return false
    end
  end
  local git = require("permissions.shell.git")
  return words[1].text == "git" and git.is_blind_change(git.parse(wrappers.texts(words, 2), folder))
end

---Whether it runs no program that could get a file out of git's objects unseen.
---@param line string
---@return boolean
function effects.is_only_git(line)
  local script = parse(line)
  local folders = script and files.folders(script) or {}
  for _, command in ipairs(script or {}) do
    local words = wrappers.strip(command.words)
    local reading = words[1] and readers.read(words, folders[#folders])
    local is_plain = not words[1]
      or FILE_TOOLS[words[1].text]
      or reading and reading.sees ~= "content" and not wrappers.has(words, "glob")
      or is_blind_git(words, folders[#folders])
    if not (is_plain and effects.assigns_harmlessly(command)) then
      return false
    end
  end
  return script ~= nil and script[1] ~= nil
end

return effects
