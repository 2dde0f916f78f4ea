-- Hooks from elsewhere than the `hooks` setting: those of packs, and of other agents' settings.

local api = { read = require("hooks.read") }

---@type hooks.Hook[]
local installed = {}

---@param hook hooks.Hook
---@return string
function api.describe(hook)
  return ("%s hook: %s"):format(
    hook.event,
    hook.obstacle and "a question" or require("hooks.config").line(hook)
  )
end

---Call this while the scripts load or start.
---@param hooks hooks.Hook[]
function api.install(hooks)
  -- The setting is not declared if the feature is disabled.
  if not (hooks[1] and moonlet.settings.hooks) then
    return
  elseif not require("std.profile").includes("coding") then
    return require("std.once").warn("hooks do not run with --profile bare")
  end
  require("hooks.events").install(require("std.lists").extend(installed, hooks))
end

return api
