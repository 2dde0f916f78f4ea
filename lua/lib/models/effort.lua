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
  return word == "off" and "none" or RANKS[word] and word or nil
end

---Sets `model.effort`, and adds to `model.body`. A model whose levels are unknown gets the one asked for.
---@param model moonlet.Model
---@param wanted? string
function effort.apply(model, wanted)
  local level = wanted and nearest(wanted, model.efforts or effort.LEVELS)
  if not (level or model.efforts and model.efforts[1]) then
    return
  end
  local usual = BY_API[model.api]
  local off = level == "none" and (model.no_thinking_body or usual.no_thinking_body)
  local on = level ~= "none" and (model.thinking_body or usual.thinking_body) or nil
  local field
  if level and not off then
    local outer, inner = (model.effort_field or usual.effort_field):match("^([^.]*)%.?(.*)$")
    field = { [outer] = inner == "" and level or { [inner] = level } }
  end
  model.effort, model.body = level, registry.merge(off or on, field, model.body)
end

return effort
