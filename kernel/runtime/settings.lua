-- Settings. One declaration gives a config key, a flag, a variable and a line of help.

local arguments = require("runtime.arguments")
local copy = require("runtime.copy")
local errors = require("runtime.errors")
local native = require("native")
local registry = require("runtime.registry")
local setting_values = require("runtime.setting_values")
local tasks = require("runtime.tasks")

local MAX_DESCRIBED_KEYS = 10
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
---@field stands_for? string it is no setting, and its flag is another spelling of this option
---@field values? table<string, any> filled in for a script's setting that has the name of ours: where its value is

---What a load learnt too late. It is then void, and the next begins with this.
---@class runtime.Lessons
---@field taken table<string, boolean> names that the first release lacked, and that a script declares
---@field aliases table<string, string> what stands for a setting that is declared before it, by name
---@field command_from? integer

---Where values come from during one load of the scripts, and what was wrong with them.
---@class runtime.Sources
---@field arguments runtime.Arguments
---@field lessons runtime.Lessons
---@field is_void? boolean
---@field is_finished? boolean
---@field is_ours table<moonlet.Setting, true> declared by the kernel or a bundled feature
---@field used table<string, boolean> the names under which one of those was given a value
---@field shared table<string, { ours: any, theirs: table<string, any> }> the values of names that both declare
---@field given table<string, any> from the Rust API
---@field files runtime.ConfigFile[] weakest first
---@field kept table<string, any> what scripts changed before a reload
---@field resolved table<string, any>
---@field keys table<string, true> the valid config keys
---@field options table<string, true>
---@field skipped string[] keys of an untrusted file that were left out
---@field problems string[]

local settings = {}

---@type runtime.Sources
local sources

---@return string position of what called the function that calls this
local function caller()
  return native.stack()[3] or ""
end

---This very table is `moonlet.settings`. Where a script has declared a name that is also moonlet's, each of the
---two finds its own value under it.
---@type table<string, any>
settings.values = {}
local SHARING = {
  __index = function(_, name)
    local shared = sources.shared[name]
    if shared and caller():find("^bundled:") then
      return shared.ours
    end
    return shared and shared.theirs[name]
  end,
  __newindex = function(values, name, value)
    rawset(sources.shared[name] and sources.shared[name].theirs or values, name, value)
  end,
}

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

---@return table<string, any>
local function changed_by_scripts()
  local values, changed = copy(settings.values), {}
  for name, shared in pairs(sources and sources.shared or NONE) do
    values[name] = shared.theirs[name]
  end
  for name, value in pairs(values) do
    local origin = (registry.find("setting", name) or {}).source
    if value ~= sources.resolved[name] and type(value) ~= "table" and origin ~= "project" then
      changed[name] = value
    end
  end
  return changed
end

---Starts afresh, keeping what scripts have changed, such as the mode.
---@param launch { argv?: string[], settings?: table<string, any> }
---@return runtime.Sources
function settings.begin(launch)
  local void = sources and sources.is_void and sources
  local kept = void and void.kept or changed_by_scripts()
  local lessons = void and void.lessons or { taken = {}, aliases = {} }
  sources = {
    arguments = arguments.split(launch.argv or {}),
    lessons = lessons,
    is_ours = {},
    used = {},
    shared = {},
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
  sources.arguments.command_from = lessons.command_from
  for name, meaning in pairs(lessons.aliases) do
    if not lessons.taken[name] then
      arguments.rename(sources.arguments, arguments.option_for(name), meaning)
    end
  end
  return sources
end

---Ends the load under way, which has acted on a wrong reading of the settings. The loader then begins another.
local function start_over()
  local load = tasks.context().load
  if load and not sources.is_finished then
    sources.is_void = true
    load.task:cancel()
  end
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
---@param is_ours boolean
---@return table[]
local function uses_of(setting, names, allowed, is_ours)
  local uses = {}
  if allowed.config then
    add_from_files(uses, setting, names)
  end
  if allowed.env then
    add_from_variables(uses, setting, names)
  end
  if allowed.flag then
    for _, use in ipairs(arguments.claim(sources.arguments, setting, is_ours)) do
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

---@param name string
---@param meaning string
local function declare_alias(name, meaning)
  local lessons = sources.lessons
  if lessons.taken[name] or not arguments.rename(sources.arguments, arguments.option_for(name), meaning) then
    return
  end
  sources.used[name] = true
  if sources.options[meaning:match("[^=]*")] and not lessons.aliases[name] then
    lessons.aliases[name] = meaning
    start_over()
  end
end

---@param setting moonlet.Setting
---@param uses table[]
---@param kept any
---@return any value
local function define(setting, uses, kept)
  local name, value = setting.name, resolve(setting, uses)
  sources.resolved[name] = value
  if kept ~= nil then
    value = kept
  end
  settings.values[name] = value
  registry.add("setting", name, setting)
  return value
end

---Keeps the value of a script's setting apart from that of moonlet's own.
---@param theirs moonlet.Setting
---@param our_value any
local function share(theirs, our_value)
  theirs.values = { [theirs.name] = rawget(settings.values, theirs.name) }
  sources.shared[theirs.name] = { ours = our_value, theirs = theirs.values }
  rawset(settings.values, theirs.name, nil)
  setmetatable(settings.values, SHARING)
end

---@param setting moonlet.Setting
---@param names string[]
---@param allowed table<string, true>
---@return any value
local function declare_ours(setting, names, allowed)
  local name, earlier = setting.name, registry.find("setting", setting.name)
  local is_taken = sources.lessons.taken[name]
  sources.is_ours[setting] = true
  if earlier and is_taken and not (sources.is_ours[earlier] or earlier.values) then
    share(earlier, resolve(setting, NONE))
  end
  if earlier then
    return settings.values[name]
  elseif is_taken then
    return define(setting, NONE, nil)
  end
  local uses = uses_of(setting, names, allowed, true)
  sources.used[name] = uses[1] ~= nil or sources.kept[name] ~= nil
  return define(setting, uses, sources.kept[name])
end

---A script keeps every name that the first release left free. moonlet's setting of that name stays at its default.
---@param setting moonlet.Setting
---@param names string[]
---@param allowed table<string, true>
---@return any value
local function declare_theirs(setting, names, allowed)
  local taken, is_misread = sources.lessons.taken, false
  for _, name in ipairs(names) do
    taken[name] = not require("lua.old_names").is_released_setting(name)
    is_misread = is_misread or taken[name] and sources.used[name]
  end
  if is_misread then
    start_over()
  end
  local name, earlier = setting.name, registry.find("setting", setting.name)
  if earlier and not (taken[name] and sources.is_ours[earlier]) then
    return (earlier.values or settings.values)[name]
  elseif earlier then
    share(setting, settings.values[name])
  end
  return define(setting, uses_of(setting, names, allowed, false), sources.kept[name])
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
  if setting.stands_for then
    return declare_alias(setting.name, setting.stands_for)
  end
  local names = names_of(setting)
  for _, name in ipairs(names) do
    sources.keys[name] = sources.keys[name] or allowed.config
    sources.options[arguments.option_for(name)] = allowed.flag
  end

  -- Reading the stack is slow. After a script's tail call, it shows the part of the runtime that runs scripts.
  local running = (tasks.context().load or NONE).running or NONE
  local file = running.origin == "bundled" and running.name or caller():match("^bundled:(.*):")
  local is_ours = file and file ~= "runtime/scripts.lua" and file ~= "runtime/modules.lua"
  return (is_ours and declare_ours or declare_theirs)(setting, names, allowed)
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
  local has_commands = not (sources.is_ours[registry.find("setting", "literal")] and settings.values.literal)
  local command_from = arguments.correction(sources.arguments, has_commands)
  if command_from then
    sources.lessons.command_from = command_from
    start_over()
  end
  sources.is_finished = true
  local words, option = arguments.rest(sources.arguments, has_commands)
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
