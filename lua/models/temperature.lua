-- The temperature, for the models and servers that take one.

moonlet.setting({
  name = "temperature",
  type = "number",
  minimum = 0,
  description = "How freely the model chooses its words",
})

---These families reason with a fixed temperature, and answer any other with an error.
local FIXED = { "claude", "^gpt%-[5-9]", "^o%d", "^kimi" }

---@param model moonlet.Model
---@return boolean
local function takes_temperature(model)
  local name = model.name:lower():match("[^/]*$")
  for _, family in ipairs(FIXED) do
    if name:find(family) then
      return false
    end
  end
  return true
end

-- A layer further out may set `event.temperature` for one request.
moonlet.on("model", function(event, proceed)
  local model, temperature = event.model, event.temperature or moonlet.settings.temperature
  if not temperature or (model.body or {}).temperature ~= nil then
    return proceed(event)
  elseif takes_temperature(model) then
    local merge = require("models.registry").merge
    event.model = merge(model, { body = { temperature = temperature } })
    local reply = proceed(event)
    event.model = model
    return reply
  elseif moonlet.settings.temperature then
    require("std.once").warn(("%s does not take that temperature, so none is sent"):format(model.name))
  end
  return proceed(event)
end, { order = "base" })
