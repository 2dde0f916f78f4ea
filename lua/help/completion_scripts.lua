-- Completion scripts for bash, zsh and fish.

local aliases = require("help.aliases")

---@class completions.Option
---@field flag string
---@field description string
---@field takes_value? boolean
---@field choices? string

---Names come from scripts, and must stay mere words in the shell.
---@param words string[]
---@return string
local function word_list(words)
  return (table.concat(words, " "):gsub("[^%w _:./-]", ""))
end

---@return completions.Option[]
local function options()
  local list = {}
  local function add(name, option)
    option.flag = word_list({ #name == 1 and "-" .. name or "--" .. name:gsub("_", "-") })
    list[#list + 1] = option
  end
  for _, setting in ipairs(moonlet.list("setting")) do
    if aliases.is_own_option(setting) then
      for _, name in ipairs({ setting.name, setting.short }) do
        add(name, {
          description = setting.description or "",
          takes_value = setting.type ~= "boolean" and not setting.optional,
          choices = setting.choices and word_list(setting.choices),
        })
      end
      for name, value in pairs(setting.shortcuts or {}) do
        add(name, { description = ("--%s %s"):format(setting.name, value) })
      end
    end
  end
  for _, alias in ipairs(aliases.list()) do
    add(alias.flag:sub(3), {
      description = alias.description,
      takes_value = alias.value ~= nil,
      choices = alias.choices and word_list(alias.choices),
    })
  end
  table.sort(list, function(a, b)
    return a.flag < b.flag
  end)
  return list
end

---@return string
local function commands()
  local names = {}
  for index, command in ipairs(moonlet.list("command")) do
    names[index] = "/" .. command.name
  end
  table.sort(names)
  return word_list(names)
end

local BASH = [[
_moonlet() {
  local word=${COMP_WORDS[COMP_CWORD]} words=
  case ${COMP_WORDS[COMP_CWORD-1]} in
%s
    *) case $word in
         -*) words='%s' ;;
         /*) words='%s' ;;
       esac ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _moonlet moonlet]]

local shells = {}

function shells.bash()
  local flags, cases = {}, {}
  for index, option in ipairs(options()) do
    flags[index] = option.flag
    if option.takes_value then
      table.insert(cases, ("    %s) words='%s' ;;"):format(option.flag, option.choices or ""))
    end
  end
  return BASH:format(table.concat(cases, "\n"), table.concat(flags, " "), commands())
end

function shells.zsh()
  return "autoload -Uz bashcompinit && bashcompinit\n" .. shells.bash()
end

function shells.fish()
  local lines = { ("complete -c moonlet -a '%s'"):format(commands()) }
  for _, option in ipairs(options()) do
    local name = option.flag:gsub("^%-%-", "-l "):gsub("^%-(%a)$", "-s %1")
    local value = ""
    if option.choices then
      value = (" -x -a '%s'"):format(option.choices)
    elseif option.takes_value then
      value = " -r"
    end
    local description = option.description:gsub("['\\]", "\\%0")
    table.insert(lines, ("complete -c moonlet %s%s -d '%s'"):format(name, value, description))
  end
  return table.concat(lines, "\n")
end

---@param shell string
---@return string|moonlet.Result
return function(shell)
  if not shells[shell] then
    return { text = "usage: /completions bash|zsh|fish", is_error = true, kind = "usage" }
  end
  return shells[shell]()
end
