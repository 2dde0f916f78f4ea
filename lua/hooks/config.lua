-- The `hooks` setting: checking it, and telling the user's hooks from the project's.

local read = require("hooks.read")

local config = {}

---@param value table
---@return true?, string?
function config.check(value)
  local fault = read(value).faults[1]
  return not fault or nil, fault
end

---@param hook hooks.Hook
---@return string
function config.line(hook)
  return table.concat({ hook.command, table.unpack(hook.args or {}) }, " ")
end

---The settings are merged by now. A hook counts as the project's unless the user is seen to have written it.
---@param value table
---@return hooks.Hook[]
function config.list(value)
  local text = assert(moonlet.text.decode(moonlet.fs.read(moonlet.paths.config .. "/config.json") or ""))
  local user = moonlet.json.decode(text, { lenient = true })
  local has_project = moonlet.fs.stat(require("project.api").settings_folder() .. "/config.json") ~= nil
  local own = {}
  for _, written in ipairs({
    type(user) == "table" and user.hooks or false,
    moonlet.json.decode(os.getenv("MOONLET_HOOKS") or "") or false,
  }) do
    for _, hook in ipairs(written and read(written).hooks or {}) do
      own[hook.event .. config.line(hook)] = true
    end
  end
  local found = read(value)
  local list = found.hooks
  if found.skipped[1] then
    require("std.once").warn("hooks: " .. table.concat(found.skipped, "; "))
  end
  for _, hook in ipairs(list) do
    hook.is_projects = has_project and not own[hook.event .. config.line(hook)]
  end
  return list
end

return config
