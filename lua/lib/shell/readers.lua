-- Commands that plainly only read, and what they read.

local files = require("shell.files")
local repository = require("safety.repository")

---What a command would look at. Paths are real.
---@class shell.Reading
---@field paths string[]
---@field sees? "names"|"tree"|"content"|"history" what it shows of the folders among them
---@field skips_dotfiles? boolean
---@field skips_ignored? boolean
---@field runs_git? boolean

---@class shell.Program
---@field short? string letters of the options that write, run something, follow links or name further files
---@field long? string the same for long options, between spaces
---@field valued? string letters of the options that take the next word
---@field sees? "names"|"tree"|"content"|"history"
---@field has_pattern? boolean not every operand is a path
---@field fits? fun(line: string, operands: string[]): any a further condition; `line` has a space before each word

---These open no file, whatever their arguments.
local FILELESS = " : basename dirname echo false id nproc pwd seq sleep tr true uname which whoami "
local FIND_ACTIONS = { "exec", "ok", "delete", "fprint", "fls", "follow", "files0", "L" }
local GIT_LISTINGS = { branch = "^ %-[arv]+$", remote = "^ %-v$", tag = "^ %-l$" }
local GIT_READERS = " blame describe diff grep log ls-files rev-list rev-parse shortlog show status "
local CHECKSUM = { short = "c", long = "check" }

---@type table<string, shell.Program>
local PROGRAMS = {
  cat = {},
  cd = {},
  cmp = {},
  comm = {},
  cut = {},
  head = {},
  nl = {},
  readlink = {},
  realpath = {},
  stat = {},
  tac = {},
  tail = {},
  md5sum = CHECKSUM,
  sha1sum = CHECKSUM,
  sha256sum = CHECKSUM,
  wc = { long = "files0-from" },
  file = { short = "CfmzZ", long = "compile files-from magic-file uncompress uncompress-noreport" },
  sort = { short = "oT", long = "output compress-program files0-from temporary-directory" },
  diff = { short = "lX", long = "paginate", sees = "content" },
  ls = { short = "L", long = "dereference", valued = "ITw", sees = "names" },
  du = { short = "LX", long = "dereference files0-from", valued = "Bdt", sees = "tree" },
  tree = { short = "loR", long = "fromfile fromtabfile", valued = "HILPT", sees = "tree" },
  grep = { short = "fRS", long = "file dereference-recursive", valued = "ABCDdem", has_pattern = true },
  rg = {
    short = "fLz",
    long = "file follow hostname-bin pre search-zip",
    valued = "ABCEMTdegjmrt",
    sees = "content",
    has_pattern = true,
  },
  git = {
    short = "O",
    long = "contents ext-diff help no-exclude-standard no-index open-files-in-pager output show-signature textconv",
    has_pattern = true,
  },
  find = {
    valued = "%a",
    sees = "tree",
    fits = function(line)
      for _, action in ipairs(FIND_ACTIONS) do
        if line:find(" %-[EHPXdsx]*" .. action) then
          return false
        end
      end
      return true
    end,
  },
  sed = {
    fits = function(line, operands)
      return line:find("^ %-n ") and (operands[1] or ""):find("^[%d,$]+p$") and not line:find(" %-", 3)
    end,
  },
  -- A second operand is its output.
  uniq = {
    fits = function(line, operands)
      return #operands <= 1 and not (line .. " "):find(" %-%-? ")
    end,
  },
  date = {
    fits = function(line, operands)
      return not line:find(" %-[^uIR]")
        and not line:find(" %-[uR]%S")
        and #operands <= 1
        and (operands[1] or "+"):find("^%+")
    end,
  },
  -- With -v, an array index is evaluated, and that can run commands.
  test = { short = "vR" },
  ["["] = { short = "vR" },
}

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
    paths[#paths + 1] = (exists or not (is_option or program.has_pattern)) and path ~= "/dev/null" and path
      or nil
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

---@param arguments string[]
---@param folder string
---@return shell.Reading?
local function git_reading(arguments, folder)
  local action = table.remove(arguments, 1)
  action = action == "--no-pager" and table.remove(arguments, 1) or action or ""
  local line = arguments[1] and " " .. table.concat(arguments, " ") or ""
  local listing = GIT_LISTINGS[action]
  local is_reader = listing
      and (line == "" or line:find(listing) or line == " --show-current" or line == " --list")
    or action == "stash" and line == " list"
    or action:find("^[%l-]+$") and GIT_READERS:find(" " .. action .. " ", 1, true)
  local names_file = (action == "grep" or action == "blame" or action == "ls-files")
    and line:find(" %-%w*[fSX]")
  for index = 1, #arguments do
    -- As in HEAD:path.
    arguments[#arguments + 1] = arguments[index]:match("^[^-].-:(.+)")
  end
  local paths = is_reader and not names_file and paths_of(PROGRAMS.git, arguments, folder)
  if not paths or repository.names_programs(folder) then
    return nil
  end
  local is_summary = listing
    or action == "rev-parse"
    or (action == "status" and not line:find(" %-%S*v"))
    or (action == "log" and not (line:gsub(" %-%-oneline", ""):gsub(" %-n?%d*%f[%s\0]", ""):find(" %-")))
  paths[#paths + 1] = folder
  return { paths = paths, sees = not is_summary and "history" or nil, skips_ignored = true, runs_git = true }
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
  return name == "printf" or not name:find(" ") and FILELESS:find(" " .. name .. " ", 1, true) ~= nil
end

---@param list shell.Word[] a command's words
---@param folder string where it runs
---@return shell.Reading? reading nil unless it plainly only reads
function readers.read(list, folder)
  local name, format = list[1].text, list[2]
  -- Both -v and %n assign to a variable, which could be PATH.
  local assigns = name == "printf"
    and format
    and (
      format.dynamic
      or format.glob
      or format.text:find("^%-")
      or format.text:find("%%[^%a%%\\]*[hjlLtz]*n")
    )
  if list[1].dynamic or assigns or not (PROGRAMS[name] or readers.is_fileless(name)) then
    return nil
  end
  local arguments = {}
  for index = 2, #list do
    local word = list[index]
    local texts = (PROGRAMS[name] or word.glob) and files.expand(word, folder)
      or not (PROGRAMS[name] or word.glob) and {}
    if not texts then
      return nil
    end
    table.move(texts, 1, #texts, #arguments + 1, arguments)
  end
  if name == "git" then
    return git_reading(arguments, folder)
  end
  return program_reading(PROGRAMS[name] and name or "stat", arguments, folder)
end

return readers
