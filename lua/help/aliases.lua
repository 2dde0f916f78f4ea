-- Other agents' flags, which --help and the completions tell apart from the settings' own.

local flags = require("other_agents.api").flags

local aliases = {}

---@param flag string such as "--base-url"
---@return string
local function name_of(flag)
  return (flag:sub(3):gsub("-", "_"))
end

---One of those flags is declared as a setting while it is on the command line.
---@param setting moonlet.Setting
---@return boolean
function aliases.is_own_option(setting)
  for _, flag in ipairs(flags()) do
    if flag.does and setting.description == flag.does and setting.name == name_of(flag[1]) then
      return false
    end
  end
  return setting.sources[1] == "flag"
end

---Those whose names no script has taken.
---@return { flag: string, value?: string, description: string, choices?: string[] }[]
function aliases.list()
  local is_taken, list = {}, {}
  for _, setting in ipairs(moonlet.list("setting")) do
    is_taken[setting.name] = aliases.is_own_option(setting)
    for name in pairs(setting.shortcuts or {}) do
      is_taken[name] = true
    end
  end
  for _, flag in ipairs(flags()) do
    local meaning = flag.stands_for or ""
    if not is_taken[name_of(flag[1])] then
      table.insert(list, {
        flag = flag[1],
        value = flag.value,
        description = flag.does or ("Same as %s"):format(meaning:gsub("=", " ")),
        choices = (moonlet.find("setting", name_of(meaning)) or {}).choices,
      })
    end
  end
  return list
end

return aliases
