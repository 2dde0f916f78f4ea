-- /cost and --max-cost.

moonlet.setting({
  name = "max_cost",
  type = "number",
  placeholder = "USD",
  description = "Stop once this much is spent",
})

moonlet.command({
  name = "cost",
  aliases = { "usage" },
  group = "Model",
  description = "Show this session's tokens, cache hit rate and cost, subagents included.",
  run = function(_, agent)
    return require("models.commands").cost(agent)
  end,
})

---The running totals that lack a reply's cost.
---@type table<moonlet.Usage, true>
local incomplete = setmetatable({}, { __mode = "k" })

moonlet.on("model", function(event, proceed)
  local limit = moonlet.settings.max_cost
  local model, spent = event.model, event.spent.usage
  if not limit or model.error then
    return proceed(event)
  elseif not model.price then
    local fix = ('{"models": {"%s": {"price": {"input": 1, "output": 5}}}}'):format(model.name)
    local problem =
      "--max-cost can't be kept, because the price of %s is unknown; give it in config.json, in dollars for a million tokens: %s"
    return { text = problem:format(model.name, fix), is_error = true, kind = "usage" }
  elseif incomplete[spent] then
    return {
      text = "stopped, because the server reports no usage and so --max-cost can't be kept",
      is_error = true,
      kind = "limit",
    }
  elseif (spent.cost_usd or 0) >= limit then
    local problem = "stopped at the cost limit of $%g, with $%.4f spent; --max-cost raises it"
    return { text = problem:format(limit, spent.cost_usd or 0), is_error = true, kind = "limit" }
  end
  local reply = proceed(event)
  local has_cost = reply.usage and reply.usage.cost_usd
  if not (reply.is_error or has_cost) then
    incomplete[spent] = true
  end
  return reply
end, { order = "prepare" })
