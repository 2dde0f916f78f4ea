-- Settings. One declaration gives a config key, a flag, a variable and a line of help.

local arguments = require("runtime.arguments")
local copy = require("runtime.copy")
local errors = require("runtime.errors")
local native = require("native")
local registry = require("runtime.registry")
local setting_values = require("runtime.setting_values")

local MAX_DESCRIBED_KEYS = 10
local NONE = {}
local FIELDS = {
  name = "string",
  description = "string|nil",
  type = "string|nil",
  default = "string|number|boolean|table|nil",
  choices = "table|nil",
  minimum = "number|nil",
  check = "function|nil",
  merge = "function|nil",
  split = "boolean|nil",
  short = "string|nil",
  shortcuts = "table|nil",
  optional = "string|nil",
  placeholder = "string|nil",
  env = "table|nil",
  sources = "table|nil",
  safe = "boolean|function|nil",
  secret = "boolean|nil",
}

---Where values come from during one load of the scripts, and what was wrong with them.
---@class runtime.Sources
---@field arguments runtime.Argument[]
---@field given table<string, any> from the Rust API
---@field files runtime.ConfigFile[] weakest first
---@field kept table<string, any> what scripts changed before a reload
---@field resolved table<string, any>
---@field keys table<string, true> the valid config keys
---@field options table<string, true>
---@field skipped string[] keys of an untrusted file that were left out
---@field problems string[]

local settings = {}

---This very table is `moonlet.settings`.
---@type table<string, any>
settings.values = {}

---@type runtime.Sources
local sources

---@return function restore puts all settings back as they are now
function settings.checkpoint()
  local saved_sources, saved = sources, copy(settings.values)
  return function()
    sources = saved_sources
    for name in pairs(settings.values) do
      settings.values[name] = nil
    end
    for name, value in pairs(saved) do
      settings.values[name] = value
    end
  end
end

---Starts afresh, keeping what scripts have changed, such as the mode.
---@param launch { argv?: string[], settings?: table<string, any> }
---@return runtime.Sources
function settings.begin(launch)
  local kept = {}
  for name, value in pairs(settings.values) do
    local origin = (registry.find("setting", name) or {}).source
    if value ~= sources.resolved[name] and type(value) ~= "table" and origin ~= "project" then
      kept[name] = value
    end
  end
  sources = {
    arguments = arguments.split(launch.argv or {}),
    -- Merging changes tables in place, so each load has a copy.
    given = native.json_decode(native.json_encode(launch.settings or {})),
    files = {},
    kept = kept,
    resolved = {},
    keys = {},
    options = {},
    skipped = {},
    problems = {},
  }
  return sources
end

---The setting's own name, then those of its shortcuts that are words.
---@param setting moonlet.Setting
---@return string[]
local function names_of(setting)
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

---@param uses table[]
---@param setting moonlet.Setting
---@param names string[]
local function add_from_files(uses, setting, names)
  for index, file in ipairs(sources.files) do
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
---@param setting moonlet.Setting
---@param names string[]
---@param allowed table<string, true>
---@return table[]
local function uses_of(setting, names, allowed)
  local uses = {}
  if allowed.config then
    add_from_files(uses, setting, names)
  end
  if allowed.env then
    add_from_variables(uses, setting, names)
  end
  if allowed.flag then
    for _, use in ipairs(arguments.claim(sources.arguments, setting)) do
      use.source = "flag"
      uses[#uses + 1] = use
    end
  end
  for _, name in ipairs(names) do
    if sources.given[name] ~= nil then
      local origin = ('the setting "%s"'):format(name)
      add_use(uses, setting, name, { source = "flag", origin = origin, value = sources.given[name] })
      sources.given[name] = nil
    end
  end
  return uses
end

---Reads what an untrusted project may say about a setting, and notes the key if anything is left out.
---@param setting moonlet.Setting
---@param use table
---@return any value
---@return string? problem
local function read_untrusted(setting, use)
  local safe = setting.safe
  if not safe then
    table.insert(sources.skipped, use.untrusted_key)
    return nil
  end
  local value, problem = setting_values.read(setting, use)
  if problem or type(safe) ~= "function" then
    return value, problem
  end
  local whole = native.json_encode(value)
  local part = safe(value) or nil
  if part == nil or native.json_encode(part) ~= whole then
    table.insert(sources.skipped, use.untrusted_key)
  end
  return part
end

---@param setting moonlet.Setting
---@param use table
---@return any value
---@return string? problem
local function read_use(setting, use)
  if use.problem then
    return nil, use.problem
  elseif use.untrusted_key then
    return read_untrusted(setting, use)
  end
  return setting_values.read(setting, use)
end

---@param setting moonlet.Setting
---@param uses table[]
---@return any
local function resolve(setting, uses)
  local resolved
  for _, use in ipairs(uses) do
    local value, problem = read_use(setting, use)
    if problem then
      sources.problems[#sources.problems + 1] = use.origin .. " " .. problem
    elseif value ~= nil then
      local merge = resolved ~= nil and setting.merge or setting_values.merge
      resolved = merge(resolved, value)
      setting.source = use.source
    end
  end
  if resolved ~= nil then
    return resolved
  elseif setting.type == "list" or setting.type == "table" then
    return setting.default or {}
  end
  return setting.default
end

---@param default any
---@return any type
local function implied_type(default)
  if default == nil then
    return "string"
  elseif math.type(default) == "integer" then
    return "integer"
  end
  return type(default)
end

---@param setting moonlet.Setting
---@return any value
function settings.declare(setting)
  errors.expect_fields(setting, FIELDS, "setting")
  setting.type = setting.type or implied_type(setting.default)
  if not setting.name:find("^%a[%w_]+$") then
    errors.misuse('the setting name "%s" needs two or more letters, digits or "_"', setting.name)
  elseif not setting_values.TYPES[setting.type] then
    errors.misuse(
      'the setting type "%s" must be string, boolean, integer, number, list or table',
      setting.type
    )
  end
  if not setting.sources then
    setting.sources = setting.type == "table" and { "env", "config" } or { "flag", "env", "config" }
  end
  local allowed = {}
  for _, source in ipairs(setting.sources) do
    allowed[source] = true
  end
  local names = names_of(setting)
  for _, name in ipairs(names) do
    sources.keys[name] = allowed.config
    sources.options[arguments.option_for(name)] = allowed.flag
  end

  local name = setting.name
  if not registry.find("setting", name) then
    local value = resolve(setting, uses_of(setting, names, allowed))
    sources.resolved[name] = value
    if sources.kept[name] ~= nil then
      value = sources.kept[name]
    end
    settings.values[name] = value
    registry.add("setting", name, setting)
  end
  return settings.values[name]
end

---@alias runtime.UnknownKey { key: string, message: string, looks_misspelt: boolean }

---@param file runtime.ConfigFile
---@param unknown runtime.UnknownKey[] gets one for each
local function describe_unknown_keys(file, unknown)
  local keys = {}
  for key in pairs(file.values) do
    if not sources.keys[key] then
      keys[#keys + 1] = key
    end
  end
  table.sort(keys)
  for index, key in ipairs(keys) do
    if index > MAX_DESCRIBED_KEYS then
      local message = ("%s: and %d more unknown keys"):format(file.path, #keys - MAX_DESCRIBED_KEYS)
      table.insert(unknown, { key = key, message = message, looks_misspelt = false })
      break
    end
    local advice = registry.find("setting", key) and "; it can't be set in a file"
      or errors.suggestion(key, sources.keys)
    local message = ('%s: unknown key "%s"%s'):format(file:position(key), key, advice)
    table.insert(unknown, { key = key, message = message, looks_misspelt = advice:find("mean") ~= nil })
    if not file.trusted then
      table.insert(sources.skipped, key)
    end
  end
end

---Call this when all is declared.
---@return string[] words that are no option's
---@return runtime.UnknownKey[]
function settings.finish()
  local words, option = arguments.rest(sources.arguments)
  if option then
    local is_short = #option <= 2
    local advice = is_short and "" or errors.suggestion(option, sources.options)
    if advice == "" then
      advice = "; see --help"
    end
    table.insert(sources.problems, "unknown option " .. option .. advice)
  end
  for name in pairs(sources.given) do
    local advice = errors.suggestion(name, settings.values)
    table.insert(sources.problems, ('unknown setting "%s"%s'):format(name, advice))
  end
  local unknown = {}
  for _, file in ipairs(sources.files) do
    describe_unknown_keys(file, unknown)
  end
  return words, unknown
end

return settings
