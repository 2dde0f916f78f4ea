-- The settings of compaction.

moonlet.setting({
  name = "compaction",
  default = "enabled",
  choices = { "enabled", "shadow", "disabled" },
  description = "Make room in a full context, or only report",
})

---@param percent number
---@return number?, string?
local function check_percent(percent)
  if percent < 1 or percent > 100 then
    return nil, "must be a percentage, from 1 to 100"
  end
  return percent
end

---@param name string
---@param default number
---@param step string
local function threshold(name, default, step)
  moonlet.setting({
    name = name,
    type = "number",
    default = default,
    check = check_percent,
    sources = { "env", "config" },
    description = step .. " from this percentage of the window",
  })
end

threshold("shrink_at", 50, "Halve the cap on a tool's output")
threshold("mask_at", 60, "Mask old results, once the cache is cold,")
threshold("mask_warm_at", 75, "Mask old results, though the cache is warm,")
threshold("compact_at", 85, "Summarise")
moonlet.setting({
  name = "cache_seconds",
  type = "number",
  default = 300,
  minimum = 0,
  sources = { "env", "config" },
  description = "How long the provider's cache stays warm",
})
