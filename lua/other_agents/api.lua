-- The names that other agents use, for the features that know such things by a name of their own.

local aliases = require("other_agents.aliases")

local api = { files = aliases.files }

---@return boolean
local function is_on()
  local script = moonlet.find("script", "features/other_agents/init.lua")
  return script ~= nil and not script.disabled
end

---@return other_agents.Flag[] flags a script's setting may have taken some of their names
function api.flags()
  return is_on() and aliases.flags or {}
end

---@return string? model
---@return string? variable that names it
function api.model()
  for _, variable in ipairs(aliases.model_variables) do
    local model = (os.getenv(variable) or ""):match("^%s*(.*%S)")
    if model and is_on() then
      return model, variable
    end
  end
end

return api
