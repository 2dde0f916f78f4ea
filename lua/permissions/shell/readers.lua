-- Commands that plainly only read, and what they read.

local PROGRAMS = require("permissions.shell.programs")
local files = require("permissions.shell.files")
local lists = require("std.lists")
local repository = require("project.api").repository

---What a command would look at. Paths are real.
---@class shell.Reading
---@field paths string[]
---@field sees? "names"|"tree"|"content"|"history" what it shows of the folders among them
---@field skips_dotfiles? boolean
---@field skips_ignored? boolean
---@field runs_git? boolean

---These open no file, whatever their arguments.
local FILELESS =
  lists.set(": basename dirname echo exit false id nproc printf pwd seq sleep tr true uname which whoami")
local GIT_LISTINGS = { branch = "^ %-[arv]+$", remote = "^ %-v$", tag = "^ %-l$" }
local GIT_READERS = lists.set("blame describe diff grep log ls-files rev-list rev-parse shortlog show status")

local readers = {}

---@param program shell.Program
---@param option string
---@return boolean
local function is_barred(program, option)
  local name = option:match("^%-%-([^=]+)")
  if name then
    -- A long option may be cut short.
    return (" " .. (program.long or "")):find(" " .. name, 1, true) ~= nil
  end
  return program.short ~= nil and option:find("[" .. program.short .. "]") ~= nil
end

---@param program shell.Program
---@param arguments string[]
---@param folder string
---@return string[]? paths nil if it does more than read
---@return boolean? names_its_start false if it may fall back on the folder that it is in
local function paths_of(program, arguments, folder)
  local paths, operands, certain, last_exists = {}, {}, 0, false
  for index, argument in ipairs(arguments) do
    local is_option, previous = argument:find("^%-"), arguments[index - 1] or ""
    if is_option and is_barred(program, argument) then
      return nil
    end
    local path = files.locate(folder, argument:match("^%-%-[^=/]*=(.*)") or argument)
    local exists = moonlet.fs.stat(path) ~= nil
    local is_path = exists or not (is_option or program.has_pattern)
    paths[#paths + 1] = is_path and path ~= "/dev/null" and path or nil
    operands[#operands + 1] = not is_option and argument or nil
    local is_value = previous:find("^%-%-[^=]+$")
      or previous:find("^%-.*[" .. (program.valued or " ") .. "]$")
    if not (is_option or is_value) then
      certain, last_exists = certain + 1, exists
    end
  end
  if program.fits and not program.fits(" " .. table.concat(arguments, " "), operands) then
    return nil
  end
  return paths, last_exists and certain > (program.has_pattern and 1 or 0)
end

---@param action string
---@param line string its arguments, each after a space
---@return boolean
local function git_only_reads(action, line)
  local listing = GIT_LISTINGS[action]
  if listing then
    return line == "" or line == " --show-current" or line == " --list" or line:find(listing) ~= nil
  elseif action == "stash" then
    return line == " list"
  end
  local takes_more_files = action == "grep" or action == "blame" or action == "ls-files"
  return GIT_READERS[action] == true and not (takes_more_files and line:find(" %-%w*[fSX]"))
end

---@param action string
---@param line string
---@return boolean
local function git_may_show_files(action, line)
  if action == "status" then
    return line:find(" %-%S*v") ~= nil
  elseif action == "log" then
    local other_options = line:gsub(" %-%-oneline", ""):gsub(" %-n?%d*%f[%s\0]", "")
    return other_options:find(" %-") ~= nil
  end
  return not (GIT_LISTINGS[action] or action == "rev-parse")
end

---@param arguments string[]
---@param folder string
---@return shell.Reading?
local function git_reading(arguments, folder)
  if arguments[1] == "--no-pager" then
    table.remove(arguments, 1)
  end
  local action = table.remove(arguments, 1) or ""
  local line = arguments[1] and " " .. table.concat(arguments, " ") or ""
  for index = 1, #arguments do
    -- As in HEAD:path.
    arguments[#arguments + 1] = arguments[index]:match("^[^-].-:(.+)")
  end
  local paths = git_only_reads(action, line) and paths_of(PROGRAMS.git, arguments, folder)
  if not paths or repository.names_programs(folder) then
    return nil
  end
  table.insert(paths, folder)
  local sees = git_may_show_files(action, line) and "history" or nil
  return { paths = paths, sees = sees, skips_ignored = true, runs_git = true }
end

---@param name string
---@param arguments string[]
---@param folder string
---@return shell.Reading?
local function program_reading(name, arguments, folder)
  local program, line = PROGRAMS[name], " " .. table.concat(arguments, " ")
  local paths, names_its_start = paths_of(program, arguments, folder)
  if not paths then
    return nil
  end
  local reading = { paths = paths, sees = program.sees }
  if name == "grep" and (line:find(" %-%w*[rd]") or line:find(" %-%-rec") or line:find(" %-%-di")) then
    reading.sees = "content"
  elseif name == "ls" then
    reading.sees = (line:find(" %-%w*R") or line:find(" %-%-rec")) and "tree" or "names"
    reading.skips_dotfiles = not (line:find(" %-%w*[aAf]") or line:find(" %-%-al"))
  elseif name == "diff" then
    for _, path in ipairs(paths) do
      -- It follows the links that it finds in a folder.
      if (moonlet.fs.stat(path) or {}).kind == "folder" then
        return nil
      end
    end
    reading.sees = nil
  end
  paths[#paths + 1] = reading.sees and not names_its_start and folder or nil
  return reading
end

---@param name string
---@return boolean
function readers.is_fileless(name)
  return FILELESS[name] == true
end

---Both -v and %n make printf assign to a variable, which could be PATH.
---@param format? shell.Word
---@return any
local function may_assign(format)
  return format
    and (
      format.dynamic
      or format.glob
      or format.text:find("^%-")
      or format.text:find("%%[^%a%%\\]*[hjlLtz]*n")
    )
end

---@param list shell.Word[] a command's words
---@param folder string where it runs
---@return shell.Reading? reading nil unless it plainly only reads
function readers.read(list, folder)
  local name = list[1].text
  if
    list[1].dynamic
    or not (PROGRAMS[name] or FILELESS[name])
    or name == "printf" and may_assign(list[2])
  then
    return nil
  end
  local arguments = {}
  for index = 2, #list do
    -- Even `echo *` shows the names in a folder.
    if PROGRAMS[name] or list[index].glob then
      local texts = files.expand(list[index], folder)
      if not texts then
        return nil
      end
      lists.extend(arguments, texts)
    end
  end
  if name == "git" then
    return git_reading(arguments, folder)
  end
  return program_reading(PROGRAMS[name] and name or "stat", arguments, folder)
end

return readers
