-- Commands that plainly only read, and what they read.

local PROGRAMS = require("permissions.shell.programs")
local files = require("permissions.shell.files")
local lists = require("std.lists")
local repository = require("project.api").repository

---What a command would look at. Paths are real.
---@class shell.Reading
---@field paths string[]
---@field sees? "names"|"tree"|"content" what it shows of the folders among them
---@field skips_dotfiles? boolean
---@field skips_ignored? boolean
---@field globs_options? boolean a file that is made meanwhile could become one of its options
---@field git? shell.GitCommand

---These open no file, whatever their arguments.
local FILELESS =
  lists.set(": basename dirname echo exit false id nproc printf pwd seq sleep tr true uname which whoami")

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

---@param command shell.GitCommand
---@return string[] paths its folder, and the files that it names
function readers.git_paths(command)
  local root = repository.root(command.folder) or command.folder
  local paths =
    lists.extend({ command.folder }, require("permissions.shell.git").named_from_root(command, root))
  for _, word in ipairs(command.operands) do
    local path = files.locate(command.folder, word)
    paths[#paths + 1] = moonlet.fs.stat(path) and path or nil
  end
  -- These may be only in the history.
  for _, word in ipairs(command.paths or {}) do
    paths[#paths + 1] = not word:find("^:") and files.locate(command.folder, word) or nil
  end
  for _, option in ipairs(command.options) do
    local value = option:match("^%-L.*:(.+)") or option:match("^%-%-[^=/]*=(.+)")
    local path = value and files.locate(command.folder, value)
    paths[#paths + 1] = path and moonlet.fs.stat(path) and path or nil
  end
  return paths
end

---@param arguments string[]
---@param folder string
---@return shell.Reading?
local function git_reading(arguments, folder)
  local git = require("permissions.shell.git")
  local command = git.parse(arguments, folder)
  return git.is_query(command) and { paths = readers.git_paths(command), git = command } or nil
end

---@param name string
---@param arguments string[]
---@param folder string
---@param program shell.Program
---@return shell.Reading?
local function program_reading(name, arguments, folder, program)
  local line = " " .. table.concat(arguments, " ")
  local paths, names_its_start = paths_of(program, arguments, folder)
  if not paths then
    return nil
  end
  local reading = { paths = paths, sees = program.sees }
  if
    name:find("grep$") and (line:find(" %-%w*[rRd]") or line:find(" %-%-rec") or line:find(" %-%-d[ei]"))
  then
    reading.sees = "content"
  elseif name == "rg" then
    -- A glob or a type that matches overrules what is ignored.
    local sees_all = line:find(" %-%w*[u.gt]")
      or line:find(" %-%-[hu]")
      or line:find(" %-%-no%-ig")
      or line:find(" %-%-i?glob")
      or line:find(" %-%-type")
      or os.getenv("RIPGREP_CONFIG_PATH")
    reading.sees = line:find(" %-%-files%f[ \0]") and "tree" or "content"
    reading.skips_dotfiles, reading.skips_ignored =
      not sees_all, not sees_all and repository.folders(folder) ~= nil
  elseif name == "ls" then
    reading.sees = (line:find(" %-%w*R") or line:find(" %-%-rec")) and "tree" or "names"
    reading.skips_dotfiles = not (line:find(" %-%w*[aAf]") or line:find(" %-%-al"))
  elseif name == "diff" and program == PROGRAMS.diff then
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
    or not (PROGRAMS[name] or FILELESS[name] or name == "git")
    or name == "printf" and may_assign(list[2])
  then
    return nil
  end
  local arguments, globs_options = {}, false
  for index = 2, #list do
    globs_options = globs_options or (list[index].glob and list[index].text:find("^[-*?[]")) ~= nil
    -- Even `echo *` shows the names in a folder.
    if not FILELESS[name] or list[index].glob then
      local texts = files.expand(list[index], folder)
      if not texts then
        return nil
      end
      lists.extend(arguments, texts)
    end
  end
  local program = PROGRAMS[name] or PROGRAMS.stat
  local reading
  if name == "git" then
    reading = git_reading(arguments, folder)
  else
    reading = program_reading(name, arguments, folder, program)
  end
  if reading then
    reading.globs_options = globs_options
      and (name == "git" or program.short or program.fits)
      and name ~= "ls"
      and true
  end
  return reading
end

---What a command searches, whatever else it does. This is for denying.
---@param list shell.Word[]
---@param folder string
---@return shell.Reading? reading nil unless it looks into all the files of a folder
function readers.search(list, folder)
  local name = list[1].text:match("[^/]*$")
  local program = PROGRAMS[(name == "ag" or name == "ack") and "rg" or name]
  if not (program and (program.has_pattern or program.sees == "content")) then
    return nil
  end
  local arguments, is_vague = {}, false
  for index = 2, #list do
    local texts = files.expand(list[index], folder)
    is_vague = is_vague or not texts or list[index].text:find("^%-%a*[RL]") ~= nil
    lists.extend(arguments, texts)
  end
  local lenient = { valued = program.valued, sees = program.sees, has_pattern = program.has_pattern }
  local reading = assert(program_reading(name, arguments, folder, lenient))
  -- A link that it follows may lead anywhere.
  reading.paths[#reading.paths + 1] = is_vague and moonlet.paths.workspace or nil
  return reading.sees == "content" and reading or nil
end

return readers
