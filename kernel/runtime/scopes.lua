-- Budgets and accounts. Each input and each run has a scope, and what it spends counts in all around it.

local native = require("native")
local tasks = require("runtime.tasks")

local TOKEN_COUNTS = { "input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens" }

---@class runtime.Scope
---@field outer? runtime.Scope
---@field max_turns? integer
---@field turns integer
---@field usage moonlet.Usage
---@field unpriced? boolean
---@field denied table[]
---@field unanswered? string why a call that needed approval was refused
---@field closed? boolean

local scopes = {}

---@return moonlet.Usage
function scopes.no_usage()
  return { input_tokens = 0, cached_tokens = 0, cache_write_tokens = 0, output_tokens = 0 }
end

---@return runtime.Scope?
function scopes.current()
  local scope = tasks.context().scope
  -- A task may outlive the run that spawned it.
  while scope and scope.closed do
    scope = scope.outer
  end
  return scope
end

---@param max_turns? integer
---@return runtime.Scope
function scopes.new(max_turns)
  local denied = setmetatable({}, native.array_metatable)
  return {
    outer = scopes.current(),
    max_turns = max_turns,
    turns = 0,
    usage = scopes.no_usage(),
    denied = denied,
  }
end

---The current scope and those around it, innermost first.
---@return fun(): runtime.Scope?
local function enclosing()
  local upcoming = scopes.current()
  return function()
    local scope = upcoming
    upcoming = scope and scope.outer
    return scope
  end
end

---Counts one model request, unless a budget forbids it.
---@return { turns: integer, usage: moonlet.Usage }? spent in the outermost scope, before this request
---@return string? why
function scopes.take_turn()
  local spent = { turns = 0, usage = scopes.no_usage() }
  for scope in enclosing() do
    if scope.max_turns and scope.turns >= scope.max_turns then
      local unit = scope.max_turns == 1 and "turn" or "turns"
      return nil, ("stopped at the limit of %d %s; --max-turns raises it"):format(scope.max_turns, unit)
    end
    spent = { turns = scope.turns, usage = scope.usage }
  end
  for scope in enclosing() do
    scope.turns = scope.turns + 1
  end
  return spent
end

---For a request that was stopped before it was sent.
function scopes.return_turn()
  for scope in enclosing() do
    scope.turns = math.max(scope.turns - 1, 0)
  end
end

---@param usage moonlet.Usage
function scopes.spend(usage)
  for scope in enclosing() do
    for _, count in ipairs(TOKEN_COUNTS) do
      scope.usage[count] = scope.usage[count] + (usage[count] or 0)
    end
    -- A sum that leaves a request out would pass for the whole cost.
    if scope.unpriced or not usage.cost_usd then
      scope.unpriced = true
      scope.usage.cost_usd = nil
    else
      scope.usage.cost_usd = (scope.usage.cost_usd or 0) + usage.cost_usd
    end
  end
end

---@param denial { tool: string, args: table, reason: string }
---@param unanswered? boolean
function scopes.deny(denial, unanswered)
  for scope in enclosing() do
    scope.denied[#scope.denied + 1] = denial
    if unanswered and not scope.unanswered then
      scope.unanswered = denial.reason
    end
  end
end

return scopes
