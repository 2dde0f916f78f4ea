-- Choosing the next step for a context that is filling up. Each forfeits the cache, so it has to gain much.

local compact = require("compaction.compact")
local mask = require("compaction.mask")
local notice = require("std.notice")

---The least that a step must free, in percent of the usable window.
local MIN_GAIN = 10
---After a look that changed nothing, the size must change by this many percent before the next.
local LOOK_AGAIN = 5

local settings = moonlet.settings

local steps = {}

---Where the last look changed nothing. Looking reads the whole context, which must not happen at every turn.
---@type table<moonlet.Agent, { percent: number, step: string }>
local idle = setmetatable({}, { __mode = "k" })

---@param size compaction.Measure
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
---@param size compaction.Measure
---@param step "compact"|"mask"
---@return boolean has_changed
local function take(agent, model, size, step)
  local full = ("The context is %.0f%% full"):format(size.percent)
  local is_shadow = settings.compaction == "shadow"
  local batch = mask.plan(agent)
  local gain = 100 * batch.tokens / size.usable
  -- Masking first would cost the summary its cached prefix.
  if gain >= MIN_GAIN and (step == "mask" or size.percent - gain < settings.compact_at - MIN_GAIN) then
    local verb = is_shadow and "shadow mode would clear" or "clearing"
    notice(agent, "%s: %s %d old results, about %d tokens.", full, verb, #batch.results, batch.tokens)
    if not is_shadow then
      mask.apply(agent, batch.results)
    end
    return not is_shadow
  elseif step == "mask" then
    return false
  end
  local gain_of_summary = 100 * (size.tokens - compact.least(agent, size)) / size.usable
  if gain_of_summary < MIN_GAIN then
    return false
  elseif is_shadow then
    notice(agent, "%s: shadow mode would summarise it.", full)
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
---@param size compaction.Measure
function steps.climb(agent, model, size)
  local step = step_due(size)
  if not step then
    return
  end
  local last = idle[agent]
  if last and last.step == step and math.abs(size.percent - last.percent) < LOOK_AGAIN then
    return
  end
  if take(agent, model, size, step) then
    idle[agent] = nil
  else
    idle[agent] = { percent = size.percent, step = step }
  end
end

return steps
