-- /compact, /handoff and /context.

local compact = require("context.compact")
local measure = require("context.measure")
local tokens = require("context.tokens")

local BAR_CELLS = 50
local PARTS = {
  { name = "prompt", mark = "P", label = "system prompt and tools" },
  { name = "summary", mark = "S", label = "summary" },
  { name = "user", mark = "U", label = "your messages, and news" },
  { name = "reply", mark = "A", label = "the model's replies" },
  { name = "result", mark = "T", label = "tool results" },
}

local commands = {}

---@param agent moonlet.Agent
---@param reason "manual"|"handoff"
---@param focus string
---@return moonlet.Result
local function summarise(agent, reason, focus)
  if not agent:entries({ last = 1, brief = true })[1] then
    local problem = "there is nothing to summarise yet; from the shell, pass --continue or --resume ID"
    return { text = problem, is_error = true, kind = "usage" }
  end
  return compact.run({
    agent = agent,
    model = agent:model(),
    reason = reason,
    focus = focus ~= "" and focus or nil,
  })
end

---@param focus string
---@param agent moonlet.Agent
---@return moonlet.Result
function commands.compact(focus, agent)
  local before = measure(agent).tokens
  local result = summarise(agent, "manual", focus)
  if result.is_error then
    return result
  end
  local after = measure(agent).tokens
  local text = ("Summarised: the context went from about %d tokens to %d."):format(before, after)
  return { text = text, details = { before = before, after = after } }
end

---@param focus string
---@param agent moonlet.Agent
---@return moonlet.Result
function commands.handoff(focus, agent)
  local result = summarise(agent, "handoff", focus)
  local successor = rawget(result, "agent")
  if successor then
    result.text = ("%s\n\nThis is session %s, which starts from that summary."):format(
      result.text,
      successor.id
    )
    result.details = { id = successor.id }
  end
  return result
end

---A prompt is built at the first run. Building one leaves entries, so this is done for a stand-in.
---@param agent moonlet.Agent
---@return moonlet.Agent
local function with_prompt(agent)
  if agent:prompt() or agent:entries({ last = 1, brief = true })[1] then
    return agent
  end
  local stand_in = assert(moonlet.agent({ store = false }))
  require("deferred").declare_anew(stand_in, assert(moonlet.call("prompt", { agent = stand_in })))
  return stand_in
end

---@param _ string
---@param agent moonlet.Agent
---@return moonlet.Result
function commands.context(_, agent)
  local model = agent:model()
  agent = with_prompt(agent)
  local size, parts = measure(agent, model), { prompt = tokens.of_prompt(agent) }
  local estimate = parts.prompt
  for _, message in ipairs(agent:entries({ brief = true })) do
    local name, count = message.source == "summary" and "summary" or message.type, tokens.of_message(message)
    parts[name], estimate = (parts[name] or 0) + count, estimate + count
  end

  local bar, rows, sum = "", {}, 0
  for _, part in ipairs(PARTS) do
    -- Only the total is reported, so the parts are scaled to it.
    local count = (parts[part.name] or 0) * size.tokens // math.max(estimate, 1)
    parts[part.name], sum = count, sum + count
    bar = bar .. part.mark:rep(math.min(math.ceil(BAR_CELLS * sum / size.usable), BAR_CELLS) - #bar)
    rows[#rows + 1] = count > 0 and ("%s %8d  %s"):format(part.mark, count, part.label) or nil
  end
  rows[#rows + 1] = (". %8d  free"):format(math.max(size.usable - size.tokens, 0))

  local settings = moonlet.settings
  local lines = {
    ("[%s%s] %.0f%%"):format(bar, ("."):rep(BAR_CELLS - #bar), size.percent),
    table.concat(rows, "\n"),
    ("About %d of %d usable tokens, in a window of %d%s."):format(
      size.tokens,
      size.usable,
      size.window,
      size.is_assumed and " (assumed; --context-window sets it)" or ""
    ),
    ("Compaction is %s: masking from %g%% (%g%% while the cache is warm), a summary from %g%%."):format(
      settings.compaction,
      settings.mask_at,
      settings.mask_warm_at,
      settings.compact_at
    ),
  }
  local details = { tokens = size.tokens, usable = size.usable, window = size.window, parts = parts }
  return { text = table.concat(lines, "\n"), details = details }
end

return commands
