-- Whose a setting's name is. A script keeps every name that the first release left free, even if moonlet has
-- since taken it for a setting or an alias.

local arguments = require("runtime.arguments")
local native = require("native")
local registry = require("runtime.registry")
local setting_sources = require("runtime.setting_sources")
local setting_state = require("runtime.setting_state")

local NONE = {}

local setting_names = {}
local values = setting_state.values

---Where a script has declared a name that is also moonlet's, each of the two finds its own value under it.
local SHARING = {
  __index = function(_, name)
    local shared = setting_state.current().shared[name]
    if shared and (native.stack()[2] or ""):find("^bundled:") then
      return shared.ours
    end
    return shared and shared.theirs[name]
  end,
  __newindex = function(_, name, value)
    local shared = setting_state.current().shared[name]
    rawset(shared and shared.theirs or values, name, value)
  end,
}

---@param state runtime.SettingState
---@param name string
---@param meaning string
function setting_names.declare_alias(state, name, meaning)
  local lessons = state.lessons
  if lessons.taken[name] or not arguments.rename(state.arguments, arguments.option_for(name), meaning) then
    return
  end
  state.used[name] = true
  if state.options[meaning:match("[^=]*")] and not lessons.aliases[name] then
    lessons.aliases[name] = meaning
    setting_state.start_over()
  end
end

---@param state runtime.SettingState
---@param setting moonlet.Setting
---@param uses table[]
---@param kept any
---@return any value
local function define(state, setting, uses, kept)
  local name, value = setting.name, setting_sources.resolve(state, setting, uses)
  state.resolved[name] = value
  if kept ~= nil then
    value = kept
  end
  values[name] = value
  registry.add("setting", name, setting)
  return value
end

---Keeps the value of a script's setting apart from that of moonlet's own.
---@param state runtime.SettingState
---@param theirs moonlet.Setting
---@param our_value any
local function share(state, theirs, our_value)
  theirs.values = { [theirs.name] = rawget(values, theirs.name) }
  state.shared[theirs.name] = { ours = our_value, theirs = theirs.values }
  rawset(values, theirs.name, nil)
  setmetatable(values, SHARING)
end

---@param state runtime.SettingState
---@param setting moonlet.Setting
---@param names string[]
---@param allowed table<string, true>
---@return any value
function setting_names.declare_ours(state, setting, names, allowed)
  local name, earlier = setting.name, registry.find("setting", setting.name)
  local is_taken = state.lessons.taken[name]
  state.is_ours[setting] = true
  if earlier and is_taken and not (state.is_ours[earlier] or earlier.values) then
    share(state, earlier, setting_sources.resolve(state, setting, NONE))
  end
  if earlier then
    return values[name]
  elseif is_taken then
    return define(state, setting, NONE, nil)
  end
  local uses = setting_sources.uses_of(state, setting, names, allowed, true)
  state.used[name] = uses[1] ~= nil or state.kept[name] ~= nil
  return define(state, setting, uses, state.kept[name])
end

---moonlet's setting of the same name stays at its default.
---@param state runtime.SettingState
---@param setting moonlet.Setting
---@param names string[]
---@param allowed table<string, true>
---@return any value
function setting_names.declare_theirs(state, setting, names, allowed)
  local taken, is_misread = state.lessons.taken, false
  for _, name in ipairs(names) do
    taken[name] = not require("lua.old_names").is_released_setting(name)
    is_misread = is_misread or taken[name] and state.used[name]
  end
  if is_misread then
    -- Where a command begins was judged by what our option takes.
    state.lessons.command_from = nil
    setting_state.start_over()
  end
  local name, earlier = setting.name, registry.find("setting", setting.name)
  if earlier and not (taken[name] and state.is_ours[earlier]) then
    return (earlier.values or values)[name]
  elseif earlier then
    share(state, setting, values[name])
  end
  return define(
    state,
    setting,
    setting_sources.uses_of(state, setting, names, allowed, false),
    state.kept[name]
  )
end

return setting_names
