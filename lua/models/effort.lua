-- One scale of reasoning effort, turned into the fields that each model takes.

local registry = require("models.registry")

local effort = { LEVELS = { "none", "minimal", "low", "medium", "high", "xhigh", "max" } }

local RANKS = {}
for rank, level in ipairs(effort.LEVELS) do
  RANKS[level] = rank
end

local BY_API = {
  chat = { effort_field = "reasoning_effort" },
  responses = { effort_field = "reasoning.effort", thinking_body = { reasoning = { summary = "auto" } } },
  messages = {
    effort_field = "output_config.effort",
    -- Unless it is summarised, what the model says between calls arrives empty.
    thinking_body = { thinking = { type = "adaptive", display = "summarized" } },
    no_thinking_body = { thinking = { type = "disabled" } },
  },
}

---The nearest level that the model takes, the higher of two. Only "none" turns reasoning off.
---@param wanted string
---@param levels string[]
---@return string?
local function nearest(wanted, levels)
  local best, best_distance = nil, math.huge
  for _, level in ipairs(levels) do
    -- The tenth breaks a tie upwards.
    local distance = math.abs(RANKS[level] - RANKS[wanted] - 0.1)
    if distance < best_distance and (level ~= "none" or wanted == "none") then
      best, best_distance = level, distance
    end
  end
  return best
end

---@param word string
---@return string? level
function effort.parse(word)
  word = word:lower()
  if word == "off" then
    return "none"
  end
  return RANKS[word] and word
end

---Sets `model.effort`, and adds to `model.body`. A model whose levels are unknown gets the one asked for.
---What an earlier call added is taken back first.
---@param model moonlet.Model
---@param wanted? string
function effort.apply(model, wanted)
  for _, key in ipairs(model.effort_keys or {}) do
    model.body[key] = nil
  end
  model.wanted_effort, model.effort, model.effort_keys = wanted, nil, nil
  local level = wanted and nearest(wanted, model.efforts or effort.LEVELS)
  local takes_levels = model.efforts and model.efforts[1]
  if not (level or takes_levels) then
    return
  end
  local usual = BY_API[model.api]
  local switch
  if level == "none" then
    switch = model.no_thinking_body or usual.no_thinking_body
  else
    switch = model.thinking_body or usual.thinking_body
  end
  local is_switched_off = level == "none" and switch
  local field
  if level and not is_switched_off then
    local outer, inner = (model.effort_field or usual.effort_field):match("^([^.]*)%.?(.*)$")
    field = { [outer] = inner == "" and level or { [inner] = level } }
  end
  model.effort, model.effort_keys = level, {}
  for key in pairs(registry.merge(switch, field)) do
    model.effort_keys[#model.effort_keys + 1] = (model.body or {})[key] == nil and key or nil
  end
  model.body = registry.merge(switch, field, model.body)
end

return effort
