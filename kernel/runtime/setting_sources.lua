-- Where a setting's value comes from: config files, variables, flags and the Rust API, each stronger than the last.

local arguments = require("runtime.arguments")
local native = require("native")
local setting_values = require("runtime.setting_values")

local NONE = {}

local setting_sources = {}

---The setting's own name, then those of its shortcuts that are words.
---@param setting moonlet.Setting
---@return string[]
function setting_sources.names_of(setting)
  if not setting.shortcuts then
    return { setting.name }
  end
  local names = {}
  for name in pairs(setting.shortcuts) do
    if #name > 1 then
      names[#names + 1] = name
    end
  end
  table.sort(names)
  table.insert(names, 1, setting.name)
  return names
end

---Adds a use under one of the setting's names. That of a shortcut counts only if it says yes.
---@param uses table[]
---@param setting moonlet.Setting
---@param name string
---@param use table
local function add_use(uses, setting, name, use)
  if name ~= setting.name then
    local is_on, problem = setting_values.read({ name = name, type = "boolean" }, use)
    if not (is_on or problem) then
      return
    end
    use.text = nil
    use.value = setting.shortcuts[name]
    use.problem = problem
  end
  uses[#uses + 1] = use
end

---@param files runtime.ConfigFile[]
---@param uses table[]
---@param setting moonlet.Setting
---@param names string[]
local function add_from_files(files, uses, setting, names)
  for index, file in ipairs(files) do
    for _, name in ipairs(next(file.values) and names or NONE) do
      local value = file.values[name]
      if value ~= nil and value ~= native.null then
        add_use(uses, setting, name, {
          source = index == 1 and "user" or "project",
          origin = ('%s: "%s"'):format(file:position(name), name),
          value = value,
          untrusted_key = not file.trusted and name,
        })
      end
    end
  end
end

---@param uses table[]
---@param setting moonlet.Setting
---@param names string[]
local function add_from_variables(uses, setting, names)
  for _, variable in ipairs(setting.env or NONE) do
    local text = os.getenv(variable)
    if text and text ~= "" then
      add_use(uses, setting, setting.name, { source = "env", origin = variable, text = text })
    end
  end
  -- An empty variable means "not set", unless it can switch a default off.
  local can_be_emptied = setting.default
    and not setting.choices
    and (setting.type == "string" or setting.type == "list")
  for _, name in ipairs(names) do
    local variable = "MOONLET_" .. name:upper()
    local text = os.getenv(variable)
    if text and (text ~= "" or can_be_emptied) then
      add_use(uses, setting, name, { source = "env", origin = variable, text = text })
    end
  end
end

---Everywhere that the setting is given a value, weakest first.
---@param state runtime.SettingState
---@param setting moonlet.Setting
---@param names string[]
---@param allowed table<string, true>
---@param is_ours boolean
---@return table[]
function setting_sources.uses_of(state, setting, names, allowed, is_ours)
  local uses = {}
  if allowed.config then
    add_from_files(state.files, uses, setting, names)
  end
  if allowed.env then
    add_from_variables(uses, setting, names)
  end
  if allowed.flag then
    for _, use in ipairs(arguments.claim(state.arguments, setting, is_ours)) do
      use.source = "flag"
      uses[#uses + 1] = use
    end
  end
  for _, name in ipairs(names) do
    if state.given[name] ~= nil then
      local origin = ('the setting "%s"'):format(name)
      add_use(uses, setting, name, { source = "flag", origin = origin, value = state.given[name] })
      state.given[name] = nil
    end
  end
  return uses
end

---Reads what an untrusted project may say about a setting, and notes the key if anything is left out.
---@param state runtime.SettingState
---@param setting moonlet.Setting
---@param use table
---@return any value
---@return string? problem
local function read_untrusted(state, setting, use)
  local safe = setting.safe
  if not safe then
    table.insert(state.skipped, use.untrusted_key)
    return nil
  end
  local value, problem = setting_values.read(setting, use)
  if problem or type(safe) ~= "function" then
    return value, problem
  end
  local whole = native.json_encode(value)
  local part = safe(value) or nil
  if part == nil or native.json_encode(part) ~= whole then
    table.insert(state.skipped, use.untrusted_key)
  end
  return part
end

---@param state runtime.SettingState
---@param setting moonlet.Setting
---@param use table
---@return any value
---@return string? problem
local function read_use(state, setting, use)
  if use.problem then
    return nil, use.problem
  elseif use.untrusted_key then
    return read_untrusted(state, setting, use)
  end
  return setting_values.read(setting, use)
end

---@param state runtime.SettingState
---@param setting moonlet.Setting
---@param uses table[]
---@return any
function setting_sources.resolve(state, setting, uses)
  local resolved
  for _, use in ipairs(uses) do
    local value, problem = read_use(state, setting, use)
    if problem then
      state.problems[#state.problems + 1] = use.origin .. " " .. problem
    elseif value ~= nil then
      local merge = resolved ~= nil and setting.merge or setting_values.merge
      resolved = merge(resolved, value)
      setting.source = use.source
    end
  end
  if resolved == nil and setting.fallback then
    resolved, setting.source = setting.fallback()
  end
  if resolved ~= nil then
    return resolved
  elseif setting.type == "list" or setting.type == "table" then
    return setting.default or {}
  end
  return setting.default
end

return setting_sources
