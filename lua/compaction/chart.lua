-- /context: what fills the model's window.

local glyphs = require("front.glyphs")
local items = require("compaction.items")
local lists = require("std.lists")
local measure = require("compaction.measure")
local pins = require("compaction.pins")
local tokens = require("compaction.tokens")

local BAR_CELLS = 50
local MAX_ITEMS = 30
---What a row takes beside its label, and the least that a label gets.
local ROW_COLUMNS, LABEL_COLUMNS = 26, 16
local PARTS = {
  { name = "prompt", mark = "P", label = "system prompt and tools" },
  { name = "summary", mark = "S", label = "summary" },
  { name = "user", mark = "U", label = "your messages, and moonlet's" },
  { name = "reply", mark = "A", label = "the model's replies" },
  { name = "result", mark = "T", label = "tool results" },
}

local chart = {}

---A prompt is built at the first run. Building one leaves entries, so this is done for a stand-in.
---@param agent moonlet.Agent
---@return moonlet.Agent
local function with_prompt(agent)
  if agent:prompt() or agent:entries({ last = 1, brief = true })[1] then
    return agent
  end
  local stand_in = assert(moonlet.agent({ store = false }))
  require("deferred_tools.api").declare_anew(stand_in, assert(moonlet.call("prompt", { agent = stand_in })))
  return stand_in
end

---Providers report only a total, so the estimates are scaled to it.
---@param agent moonlet.Agent
---@param total integer
---@return table<string, integer> tokens by the name of the part
local function share_out(agent, total)
  local parts = { prompt = tokens.of_prompt(agent) }
  local estimate = parts.prompt
  for _, message in ipairs(agent:entries({ brief = true })) do
    local name = message.source == "summary" and "summary" or message.type
    local count = tokens.of_message(message)
    parts[name] = (parts[name] or 0) + count
    estimate = estimate + count
  end
  for _, part in ipairs(PARTS) do
    parts[part.name] = (parts[part.name] or 0) * total // math.max(estimate, 1)
  end
  return parts
end

---@param agent moonlet.Agent
---@return table[] items in their public form
local function listed(agent)
  local list, pinned = moonlet.json.array(), pins.messages(agent)
  for number, item in ipairs(items.list(agent)) do
    local is_cleared = item.entry.masked and "cleared"
    list[number] = {
      number = number,
      who = item.who,
      label = item.label,
      tokens = item.tokens,
      state = item.is_dropped and "dropped" or is_cleared or pinned[item.entry.seq] and "pinned" or nil,
    }
  end
  return list
end

---@param list table[]
---@param limit number only the largest are shown of more items than this
---@return string
local function item_rows(list, limit)
  local shown = lists.slice(list, 1, #list)
  table.sort(shown, function(one, other)
    return one.tokens > other.tokens or one.tokens == other.tokens and one.number > other.number
  end)
  shown = lists.slice(shown, 1, math.min(#shown, limit))
  table.sort(shown, function(one, other)
    return one.number < other.number
  end)
  local rows = { "", "   N  tokens" }
  for _, item in ipairs(shown) do
    local label = (item.state and ("(%s) "):format(item.state) or "") .. item.label
    local start = moonlet.term.clip(label, math.max(moonlet.term.size() - ROW_COLUMNS, LABEL_COLUMNS))
    rows[#rows + 1] = ("%4d %7d  %-8s %s%s"):format(
      item.number,
      item.tokens,
      item.who,
      start,
      #start < #label and glyphs.own("…") or ""
    )
  end
  if #shown < #list then
    rows[#rows + 1] = ("These are the largest %d of %d items; /context all lists them all."):format(
      #shown,
      #list
    )
  end
  rows[#rows + 1] = "/drop N takes an item out of later requests, and /pin N keeps it whole."
  return table.concat(rows, "\n")
end

---@param text string
---@param agent moonlet.Agent
---@return moonlet.Result
function chart.context(text, agent)
  local list = listed(agent)
  local model = agent:model()
  agent = with_prompt(agent)
  local size = measure(agent, model)
  local parts = share_out(agent, size.tokens)

  local bar, rows, sum = "", {}, 0
  for _, part in ipairs(PARTS) do
    local count = parts[part.name]
    sum = sum + count
    local cells = math.min(math.ceil(BAR_CELLS * sum / size.usable), BAR_CELLS)
    bar = bar .. part.mark:rep(cells - #bar)
    if count > 0 then
      table.insert(rows, ("%s %8d  %s"):format(part.mark, count, part.label))
    end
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
    list[1] and item_rows(list, text == "all" and #list or MAX_ITEMS),
  }
  local details =
    { tokens = size.tokens, usable = size.usable, window = size.window, parts = parts, items = list }
  return { text = table.concat(lines, "\n"), details = details }
end

return chart
