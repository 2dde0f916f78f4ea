-- What to say of the keys of a config file that no setting has. Only such a key loads this.

local errors = require("runtime.errors")
local registry = require("runtime.registry")

local MAX_DESCRIBED_KEYS = 10

---@alias runtime.UnknownKey { key: string, message: string, looks_misspelt: boolean }

---@param state runtime.SettingState
---@param file runtime.ConfigFile
---@param keys string[]
---@param unknown runtime.UnknownKey[] gets one for each
return function(state, file, keys, unknown)
  table.sort(keys)
  for index, key in ipairs(keys) do
    if index > MAX_DESCRIBED_KEYS then
      local message = ("%s: and %d more unknown keys"):format(file.path, #keys - MAX_DESCRIBED_KEYS)
      table.insert(unknown, { key = key, message = message, looks_misspelt = false })
      break
    end
    local advice = registry.find("setting", key) and "; it can't be set in a file"
      or errors.suggestion(key, state.keys)
    local message = ('%s: unknown key "%s"%s'):format(file:position(key), key, advice)
    table.insert(unknown, { key = key, message = message, looks_misspelt = advice:find("mean") ~= nil })
    if not file.trusted then
      table.insert(state.skipped, key)
    end
  end
end
