-- Choosing the next step for a context that is filling up. Each forfeits the cache, so it has to gain much.

local compact = require("context.compact")
local mask = require("context.mask")
local notice = require("notice")

---In percent of the usable window: the least that a step must free, and the growth before another look.
local MIN_GAIN, LOOK_AGAIN = 10, 5

local settings = moonlet.settings

local ladder = {}

---Where the last look changed nothing. Looking reads the whole context, which must not happen at every turn.
---@type table<moonlet.Agent, { percent: number, step: string }>
local idle = setmetatable({}, { __mode = "k" })

---@param size context.Measure
---@return "compact"|"mask"|nil
local function step_due(size)
  local is_warm = size.replied_at and moonlet.now() - size.replied_at < settings.cache_seconds
  if size.percent >= settings.compact_at then
    return "compact"
  elseif size.percent >= (is_warm and settings.mask_warm_at or settings.mask_at) then
    return "mask"
  end
end

---@param agent moonlet.Agent
---@param model moonlet.Model
---@param size context.Measure
---@param step "compact"|"mask"
---@return boolean has_changed
local function take(agent, model, size, step)
  local full, is_shadow = ("The context is %.0f%% full"):format(size.percent), settings.compaction == "shadow"
  local batch = mask.plan(agent)
  local gain = 100 * batch.tokens / size.usable
  -- Masking first would cost the summary its cached prefix.
  if gain >= MIN_GAIN and (step == "mask" or size.percent - gain < settings.compact_at - MIN_GAIN) then
    local verb = is_shadow and "compaction is shadow, or this would clear" or "clearing"
    notice(agent, "%s: %s %d old results, about %d tokens.", full, verb, #batch.results, batch.tokens)
    return not is_shadow and mask.apply(agent, batch)
  elseif step == "mask" or 100 * (size.tokens - compact.least(agent, size)) / size.usable < MIN_GAIN then
    return false
  elseif is_shadow then
    notice(agent, "%s: compaction is shadow, or this would summarise it.", full)
    return false
  end
  notice(agent, "%s: summarising it.", full)
  local result = compact.run({ agent = agent, model = model, reason = "threshold" })
  if result.is_error then
    warn("the context was not summarised: " .. result.text)
  end
  return not result.is_error
end

---@param agent moonlet.Agent
---@param model moonlet.Model
---@param size context.Measure
function ladder.climb(agent, model, size)
  local step, last = step_due(size), idle[agent]
  if step and not (last and last.step == step and math.abs(size.percent - last.percent) < LOOK_AGAIN) then
    idle[agent] = not take(agent, model, size, step) and { percent = size.percent, step = step } or nil
  end
end

return ladder
