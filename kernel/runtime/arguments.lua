-- The command line. Scripts declare options as they load, and each declaration claims its own words.
-- That works because what looks like an option is never taken for another's value.

---@class runtime.Argument
---@field text string as it was typed
---@field option? string "--name" or "-n"
---@field typed? string the option as it was typed, if that stood for another
---@field value? string what followed "="
---@field problem? string
---@field literal? boolean it came after "--"
---@field claimed? boolean

---@class runtime.Arguments
---@field [integer] runtime.Argument
---@field command_from? integer no word before this one is a command
---@field assumed_command? integer the first word for whose sake an option was left unclaimed

---@alias runtime.Use { origin: string, text?: string, value?: any, problem?: string, source?: string }

local COMMAND = "^/[%w\128-\255_:.-]+$"

local arguments = {}

---@param argv string[]
---@return runtime.Arguments
function arguments.split(argv)
  local list, literal = {}, false
  for _, text in ipairs(argv) do
    local long, value = text:match("^(%-%-%w[%w_-]*)=(.*)$")
    long = long or text:match("^%-%-%w[%w_-]*$")
    if literal then
      list[#list + 1] = { text = text, literal = true }
    elseif text == "--" then
      literal = true
    elseif text:find("^%-%a+$") then
      -- "-abc" is three options. The first keeps the text, in case it turns out to be a word.
      for position, letter in text:gmatch("()(%a)") do
        list[#list + 1] = { text = position == 2 and text or "", option = "-" .. letter }
      end
    else
      list[#list + 1] = { text = text, option = long, value = value }
    end
  end
  return list
end

---@param name string a setting's or a shortcut's
---@return string
function arguments.option_for(name)
  return #name == 1 and "-" .. name or "--" .. name:gsub("_", "-")
end

---@param argument runtime.Argument
---@return boolean
local function is_word(argument)
  return not (argument.claimed or argument.option) and argument.text ~= ""
end

---@param list runtime.Arguments
---@param position integer
---@return boolean
local function may_be_value(list, position)
  local previous = list[position - 1] or {}
  return previous.option ~= nil and not previous.claimed
end

---Whether an option of ours is a command's own: it follows one, and the first release passed it on. What looks
---like a command may yet be claimed as a value, as in `--out /tmp`, and `arguments.correction` tells of that.
---@param list runtime.Arguments
---@param position integer
---@return boolean
local function is_for_command(list, position)
  for index = list.command_from or 1, position - 1 do
    local argument = list[index]
    if is_word(argument) and argument.text:find(COMMAND) then
      if require("lua.old_names").is_released_option(list[position].option) then
        return false
      end
      list.assumed_command = list.assumed_command or index
      return true
    elseif is_word(argument) and not may_be_value(list, index) then
      return false
    end
  end
  return false
end

---@param list runtime.Arguments
---@param has_commands boolean
---@param is_all_claimed boolean
---@return integer? command_from for another reading, once it is sure that options were left to what is no command
function arguments.correction(list, has_commands, is_all_claimed)
  local assumed = list.assumed_command
  if not assumed then
    return nil
  elseif not has_commands then
    return #list + 1
  elseif list[assumed].claimed then
    return assumed + 1
  end
  for index = 1, assumed - 1 do
    if is_word(list[index]) and (is_all_claimed or not may_be_value(list, index)) then
      return #list + 1
    end
  end
end

---Turns each use of one option into the option that it stands for.
---@param list runtime.Arguments
---@param option string
---@param meaning string an option, perhaps with "=" and a value
---@return boolean is_used
function arguments.rename(list, option, meaning)
  local meant, is_used = arguments.split({ meaning })[1], false
  for index, argument in ipairs(list) do
    if argument.option == option and not is_for_command(list, index) then
      argument.problem = argument.value and meant.value and "takes no value"
      argument.typed, argument.option, argument.value = option, meant.option, meant.value or argument.value
    end
    is_used = is_used or argument.typed == option
  end
  return is_used
end

---@param argument runtime.Argument
---@param setting moonlet.Setting
---@return boolean
local function can_be_value(argument, setting)
  if argument.option or argument.literal or setting.type == "boolean" then
    return false
  end
  return not setting.optional or argument.text:find(setting.optional) ~= nil
end

---@param argument runtime.Argument one of the setting's own options
---@param following? runtime.Argument
---@param setting moonlet.Setting
---@return runtime.Use
local function read_option(argument, following, setting)
  local use =
    { origin = argument.typed or argument.option, text = argument.value, problem = argument.problem }
  if not use.text and following and can_be_value(following, setting) then
    use.text = following.text
    following.claimed = true
  end
  if use.text then
    -- An unset shell variable must not pass for a rule. A list with a default may be emptied on purpose.
    local substance = setting.split == false and "." or "[^%s,]"
    if setting.type == "list" and not setting.default and not use.text:find(substance) then
      use.problem = "needs a value"
    end
  elseif setting.optional then
    use.text = ""
  elseif setting.type == "boolean" then
    use.text = "true"
  else
    use.problem = "needs a value"
  end
  return use
end

---Claims each use of a setting's options.
---@param list runtime.Arguments
---@param setting moonlet.Setting
---@param is_ours boolean a script's own options count wherever they stand
---@return runtime.Use[]
function arguments.claim(list, setting, is_ours)
  local long, short = arguments.option_for(setting.name), "-" .. (setting.short or "")
  local shortcuts, uses = {}, {}
  for name, value in pairs(setting.shortcuts or {}) do
    shortcuts[arguments.option_for(name)] = value
  end
  for index = 1, #list do
    local argument = list[index]
    local option = argument.option
    local is_shortcut = shortcuts[option] ~= nil
    if
      (is_shortcut or option == long or option == short) and not (is_ours and is_for_command(list, index))
    then
      uses[#uses + 1] = is_shortcut
          and { origin = option, value = shortcuts[option], problem = argument.value and "takes no value" }
        or read_option(argument, list[index + 1], setting)
      argument.claimed = true
    end
  end
  return uses
end

---What no setting claimed. After a slash command, unknown options are that command's own.
---@param list runtime.Arguments
---@param has_commands boolean
---@return string[] words
---@return string? unknown_option
function arguments.rest(list, has_commands)
  local words, unknown = {}, nil
  for _, argument in ipairs(list) do
    if not argument.claimed then
      local follows_command = has_commands and words[1] and words[1]:find(COMMAND)
      if argument.option and not follows_command then
        unknown = unknown or argument.typed or argument.option
      elseif argument.text ~= "" then
        words[#words + 1] = argument.text
      end
    end
  end
  return words, unknown
end

return arguments
