-- The programs that are queries. In a sandbox that can only read, these need no question.
--
-- The sandbox is what makes them safe. Their arguments are looked at only to find the uses that are meant to write or
-- to run something: those would fail in there, so the user is asked instead.

local lists = require("std.lists")

local ALWAYS = lists.set([[
  [[ b2sum base32 base64 basename bc cal cat cksum cmp column comm cut df diff dirname du echo egrep exit expand
  expr false fgrep fmt fold free getconf grep groups head hexdump id join jq locale ls lscpu md5sum nl nm nproc numfmt
  objdump od paste pgrep popd printenv ps pushd pwd readelf readlink realpath rev seq sha1sum sha256sum sha512sum size
  sleep stat strings tac tail tr true tsort type uname unexpand uptime wc whereis which whoami zcat zgrep zipinfo :
  break continue lsof netstat
]])
---Asked for its version, each of these does no more than tell it.
local VERSIONED = lists.set([[
  bash bun cargo cc clang clang++ cmake curl deno docker dotnet g++ gcc gem go java javac lua make node npm npx perl php
  pip pip3 pnpm poetry python python3 ruby ruff rustc rustup tsc uv
]])
local VERSION_WORDS = lists.set("--version -version")
---The words with which each begins that only read what is installed.
local SUBCOMMANDS = {
  dpkg = { "%-[lLsS] ", "%-l$" },
  gzip = { "%-dc ", "%-cd ", "%-l " },
  ulimit = { "%-%a$" },
  go = { "version$", "env$", "env %u" },
  node = { "%-v$" },
  npm = { "%-v$", "ls", "list", "root", "prefix", "pkg get" },
  pip = { "show", "list", "freeze", "%-V$" },
  python = { "%-V$" },
  tar = { "%-?[zjJv]*t[zjJv]*f %S+$" },
  unzip = { "%-l " },
  uv = { "pip show", "pip list", "pip freeze" },
  command = { "%-[vV] " },
}
SUBCOMMANDS.pip3, SUBCOMMANDS.python3 = SUBCOMMANDS.pip, SUBCOMMANDS.python
---Patterns for the options with which a program does more. Each word has a space before it.
local DOES_MORE = {
  fd = { " %-%a*[xX]", " %-%-exec" },
  file = { " %-%a*C", " %-%-comp" },
  find = { " %-delete", " %-fprint", " %-fls", " %-ok" },
  iconv = { " %-%a*o", " %-%-o" },
  pip = { " %-%a*[ou]", " %-%-outdated", " %-%-uptodate", " %-%-log", " %-%-python" },
  rg = { " %-%-pre%f[^%w-]", " %-%-hostname" },
  shuf = { " %-%a*o", " %-%-o" },
  sort = { " %-%a*o", " %-%-o", " %-%-comp" },
  -- With -v, an array's index is evaluated, and that can run commands.
  test = { " %-v " },
  ss = { " %-%a*[DK]", " %-%-[dk]" },
  tree = { " %-%a*[oR]" },
  yq = { " %-%a*[is]", " %-%-in", " %-%-split" },
}
DOES_MORE.pip3, DOES_MORE["["] = DOES_MORE.pip, DOES_MORE.test

---@type table<string, fun(arguments: string[], line: string): any>
local CONDITIONS = {}

---@param arguments string[]
---@param valued string letters of the options that take the next word
---@return string[]
local function operands_of(arguments, valued)
  local operands = {}
  for index, argument in ipairs(arguments) do
    local is_value = (arguments[index - 1] or ""):find("^%-%a*[" .. valued .. "]$")
    operands[#operands + 1] = not (is_value or argument:find("^%-.")) and argument or nil
  end
  return operands
end

-- A second operand is their output.
function CONDITIONS.uniq(arguments)
  return #operands_of(arguments, "fsw") <= 1
end

function CONDITIONS.xxd(arguments)
  return #operands_of(arguments, "cglos") <= 1
end

function CONDITIONS.date(arguments, line)
  return not (line:find(" %-u?s") or line:find(" %-%-s"))
    and (operands_of(arguments, "dfr")[1] or "+"):find("^%+")
end

function CONDITIONS.env(arguments)
  return not arguments[1]
end
CONDITIONS.hostname = CONDITIONS.env

-- It could set PATH.
function CONDITIONS.read(arguments)
  return not lists.find(operands_of(arguments, "dnt"), function(name)
    return os.getenv(name) or name:find("[^%w_]")
  end)
end

function CONDITIONS.cd(arguments)
  return arguments[1]
end

function CONDITIONS.awk(arguments, line)
  local program = (operands_of(arguments, "Fv")[1] or ""):gsub("\\.", ""):gsub('"[^"]*"', '""')
  local pipes = program:find("|%s*&?%s*getline") or program:gsub("%b()", "()"):find("print[^;}\n]*[>|]")
  return not (pipes or program:find("system") or program:find("@") or line:find(" %-[^Fv ]"))
end
CONDITIONS.gawk, CONDITIONS.mawk = CONDITIONS.awk, CONDITIONS.awk

---@param script string
---@return boolean
local function sed_only_prints(script)
  local rest = script:gsub("\\.", "")
  while rest ~= "" do
    local address = rest:match("^[%s;{}!,$+~%d]+") or rest:match("^/[^/]*/I?")
    local delimiter = not address and rest:match("^[sy](%p)")
    local part = delimiter and ("[^%%%s]*%%%s"):format(delimiter, delimiter)
    local step = address
      or part and rest:match("^[sy]." .. part .. part .. "[%dgpiImM]*%f[^%w]")
      or part and rest:match("^[sy]." .. part .. part .. "%f[%s;}\0]")
      or rest:match("^[=dDgGhHlnNpPqQxz]")
      or rest:match("^[:bt][%w ]*")
    if not step then
      return false
    end
    rest = rest:sub(#step + 1)
  end
  return true
end

function CONDITIONS.sed(arguments, line)
  local scripts = {}
  for index, argument in ipairs(arguments) do
    scripts[#scripts + 1] = argument:find("^%-%a*e$") and arguments[index + 1] or nil
  end
  local has_other_option = line:gsub(" %-[Enrsuze]+%f[ \0]", ""):gsub(" %-%-quiet", ""):find(" %-")
  return not has_other_option
    and sed_only_prints(scripts[1] and table.concat(scripts, "\n") or operands_of(arguments, "e")[1] or "")
end

local queries = {}

---The commands that a `find` or an `xargs` starts.
---@param name string
---@param arguments string[]
---@return string[][]
local function inner_commands(name, arguments)
  local commands, current = {}, nil
  for index, argument in ipairs(arguments) do
    local is_value = (arguments[index - 1] or ""):find("^%-[adEILnPs]$")
    if current and name == "find" and (argument == ";" or argument == "+") then
      current = nil
    elseif current then
      table.insert(current, argument)
    elseif
      name == "find" and argument:find("^%-exec")
      or name == "xargs" and not (is_value or argument:find("^%-"))
    then
      current = { name == "xargs" and argument or nil }
      table.insert(commands, current)
    end
  end
  return commands
end

---Git is not among them, since it is judged with more care.
---@param words string[] a command
---@return boolean
function queries.includes(words)
  local name, arguments = words[1] or "", lists.slice(words, 2, #words)
  local line = " " .. table.concat(arguments, " ")
  local function is_in_line(pattern)
    return line:find(pattern)
  end
  local function begins_line(pattern)
    return line:find("^ " .. pattern)
  end
  local inner = (name == "find" or name == "xargs") and inner_commands(name, arguments) or {}
  local does_more = lists.find(DOES_MORE[name] or {}, is_in_line)
    or lists.find(inner, function(command)
      return command[1] == "xargs" or command[1] == "find" or not queries.includes(command)
    end)
  if does_more then
    return false
  elseif #arguments == 1 and VERSIONED[name] and VERSION_WORDS[arguments[1]] then
    return true
  elseif SUBCOMMANDS[name] then
    return lists.find(SUBCOMMANDS[name], begins_line) ~= nil
  elseif CONDITIONS[name] then
    return CONDITIONS[name](arguments, line) and true or false
  end
  return (ALWAYS[name] or DOES_MORE[name]) ~= nil or name == "xargs"
end

return queries
