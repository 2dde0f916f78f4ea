-- The settings of one load of the scripts: beginning it, starting it over, and going back to the one before.

local arguments = require("runtime.arguments")
local copy = require("runtime.copy")
local native = require("native")
local registry = require("runtime.registry")
local tasks = require("runtime.tasks")

---What a load learnt too late. It is then void, and the next begins with this.
---@class runtime.Lessons
---@field taken table<string, boolean> names that the first release lacked, and that a script declares
---@field aliases table<string, string> what stands for a setting that is declared before it, by name
---@field command_from? integer

---Where values come from during one load of the scripts, and what was wrong with them.
---@class runtime.SettingState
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

local setting_state = {
  ---This very table is `moonlet.settings`.
  ---@type table<string, any>
  values = {},
}
local values = setting_state.values

---@type runtime.SettingState
local state

---@return runtime.SettingState
function setting_state.current()
  return state
end

---@return function restore puts all settings back as they are now
function setting_state.checkpoint()
  local saved_state, saved = state, copy(values)
  return function()
    state = saved_state
    for name in pairs(values) do
      values[name] = nil
    end
    for name, value in pairs(saved) do
      values[name] = value
    end
  end
end

---@return table<string, any>
local function changed_by_scripts()
  local seen_by_scripts, changed = copy(values), {}
  for name, shared in pairs(state and state.shared or {}) do
    seen_by_scripts[name] = shared.theirs[name]
  end
  for name, value in pairs(seen_by_scripts) do
    local origin = (registry.find("setting", name) or {}).source
    if value ~= state.resolved[name] and type(value) ~= "table" and origin ~= "project" then
      changed[name] = value
    end
  end
  return changed
end

---Starts afresh, keeping what scripts have changed, such as the mode.
---@param launch { argv?: string[], settings?: table<string, any> }
---@return runtime.SettingState
function setting_state.begin(launch)
  local void = state and state.is_void and state
  local kept = void and void.kept or changed_by_scripts()
  local lessons = void and void.lessons or { taken = {}, aliases = {} }
  state = {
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
  state.arguments.command_from = lessons.command_from
  for name, meaning in pairs(lessons.aliases) do
    if not lessons.taken[name] then
      arguments.rename(state.arguments, arguments.option_for(name), meaning)
    end
  end
  return state
end

---Ends the load under way, which has acted on a wrong reading of the settings. The loader then begins another.
function setting_state.start_over()
  local load = tasks.context().load
  if load and not state.is_finished then
    state.is_void = true
    load.task:cancel()
  end
end

return setting_state
