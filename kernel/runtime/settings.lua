-- Settings. One declaration gives a config key, a flag, a variable and a line of help.

local arguments = require("runtime.arguments")
local errors = require("runtime.errors")
local native = require("native")
local registry = require("runtime.registry")
local setting_names = require("runtime.setting_names")
local setting_sources = require("runtime.setting_sources")
local setting_state = require("runtime.setting_state")
local setting_values = require("runtime.setting_values")
local tasks = require("runtime.tasks")

local NONE = {}
local FIELDS = {
  name = "string",
  description = "string|nil",
  type = "string|nil",
  default = "string|number|boolean|table|nil",
  fallback = "function|nil",
  choices = "table|nil",
  minimum = "number|nil",
  check = "function|nil",
  merge = "function|nil",
  split = "boolean|nil",
  short = "string|nil",
  shortcuts = "table|nil",
  stands_for = "string|nil",
  optional = "string|nil",
  placeholder = "string|nil",
  env = "table|nil",
  sources = "table|nil",
  safe = "boolean|function|nil",
  secret = "boolean|nil",
}

---These fields are for the bundled features, and are not part of the public API.
---@class moonlet.Setting
---@field fallback? fun(): any, string? its value and source, if nothing sets it
---@field split? boolean with false, a flag or variable gives a list one item, whatever commas it has
---@field stands_for? string it is no setting, and its flag is another spelling of this option
---@field values? table<string, any> filled in for a script's setting that has the name of ours: where its value is

local settings = { values = setting_state.values }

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

---@param state runtime.SettingState
---@return boolean
local function has_commands(state)
  return not (state.is_ours[registry.find("setting", "literal")] and settings.values.literal)
end

---@param state runtime.SettingState
---@param is_all_claimed boolean
local function start_over_if_misread(state, is_all_claimed)
  local command_from = arguments.correction(state.arguments, has_commands(state), is_all_claimed)
  if command_from then
    state.lessons.command_from = command_from
    setting_state.start_over()
  end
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
  local state = setting_state.current()
  if setting.stands_for then
    return setting_names.declare_alias(state, setting.name, setting.stands_for)
  end
  local names = setting_sources.names_of(setting)
  for _, name in ipairs(names) do
    state.keys[name] = state.keys[name] or allowed.config
    state.options[arguments.option_for(name)] = allowed.flag
  end

  -- Reading the stack is slow. After a script's tail call, it shows the part of the runtime that runs scripts.
  local running = (tasks.context().load or NONE).running or NONE
  local file = running.origin == "bundled" and running.name
    or (native.stack()[2] or ""):match("^bundled:(.*):")
  local is_ours = file and file ~= "runtime/scripts.lua" and file ~= "runtime/modules.lua"
  local declare = is_ours and setting_names.declare_ours or setting_names.declare_theirs
  local value = declare(state, setting, names, allowed)
  -- As early as can be, since the user's scripts load after ours and should run only once.
  if state.arguments.assumed_command then
    start_over_if_misread(state, false)
  end
  return value
end

---Call this when all is declared.
---@return string[] words that are no option's
---@return runtime.UnknownKey[]
function settings.finish()
  local state = setting_state.current()
  start_over_if_misread(state, true)
  state.is_finished = true
  local words, option = arguments.rest(state.arguments, has_commands(state))
  if option then
    local is_short = #option <= 2
    local advice = is_short and "" or errors.suggestion(option, state.options)
    if advice == "" then
      advice = "; see --help"
    end
    table.insert(state.problems, "unknown option " .. option .. advice)
  end
  for name in pairs(state.given) do
    local advice = errors.suggestion(name, settings.values)
    table.insert(state.problems, ('unknown setting "%s"%s'):format(name, advice))
  end
  local unknown = {}
  for _, file in ipairs(state.files) do
    local keys = {}
    for key in pairs(file.values) do
      keys[#keys + 1] = not state.keys[key] and key or nil
    end
    if keys[1] then
      require("runtime.unknown_keys")(state, file, keys, unknown)
    end
  end
  return words, unknown
end

return settings
