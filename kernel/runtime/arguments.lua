-- The command line. Scripts declare options as they load, and each declaration claims its own words.
-- That works because what looks like an option is never taken for another's value.

---@class runtime.Argument
---@field text string as it was typed
---@field option? string "--name" or "-n"
---@field value? string what followed "="
---@field literal? boolean it came after "--"
---@field claimed? boolean

---@alias runtime.Use { origin: string, text?: string, value?: any, problem?: string, source?: string }

local arguments = {}

---@param argv string[]
---@return runtime.Argument[]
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
  local use = { origin = argument.option, text = argument.value }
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
---@param list runtime.Argument[]
---@param setting moonlet.Setting
---@return runtime.Use[]
function arguments.claim(list, setting)
  local long, short = arguments.option_for(setting.name), "-" .. (setting.short or "")
  local shortcuts, uses = {}, {}
  for name, value in pairs(setting.shortcuts or {}) do
    shortcuts[arguments.option_for(name)] = value
  end
  for index = 1, #list do
    local argument = list[index]
    local option = argument.option
    if shortcuts[option] ~= nil then
      local problem = argument.value and "takes no value"
      uses[#uses + 1] = { origin = option, value = shortcuts[option], problem = problem }
      argument.claimed = true
    elseif option == long or option == short then
      uses[#uses + 1] = read_option(argument, list[index + 1], setting)
      argument.claimed = true
    end
  end
  return uses
end

---What no setting claimed. After a slash command, unknown options are that command's own.
---@param list runtime.Argument[]
---@return string[] words
---@return string? unknown_option
function arguments.rest(list)
  local words, unknown = {}, nil
  for _, argument in ipairs(list) do
    if not argument.claimed then
      local follows_command = words[1] and words[1]:find("^/[%w\128-\255_:.-]+$")
      if argument.option and not follows_command then
        unknown = unknown or argument.option
      elseif argument.text ~= "" then
        words[#words + 1] = argument.text
      end
    end
  end
  return words, unknown
end

return arguments
