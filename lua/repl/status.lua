-- What stands below the draft: the status line, and the scripts' live blocks.

local glyphs = require("front.glyphs")
local layout = require("front.terminal.layout")
local lists = require("std.lists")
local theme = require("front.terminal.theme")

local SEPARATOR = glyphs.own(" · ")
local NEARLY_FULL_PERCENT = 80
local MAX_BLOCK_ROWS, BLOCK_MARGIN = 6, 4

local status = {}

---Read from git's files, since starting git for every prompt would be slow.
---@return string?
local function branch()
  local repo = moonlet.paths.repo
  local folder = repo and repo .. "/.git"
  local linked = folder and (moonlet.fs.read(folder, { limit = 4096 }) or ""):match("^gitdir: ([^\r\n]+)")
  folder = linked and (linked:find("^/") and linked or repo .. "/" .. linked) or folder
  local head = folder and moonlet.fs.read(folder .. "/HEAD", { limit = 4096 }) or ""
  return head:match("^ref: refs/heads/(%S+)") or head:match("^%x%x%x%x%x%x%x")
end

---@param agent moonlet.Agent
---@return table
function status.facts(agent)
  local model, added = agent:model(), { agent = agent, items = {} }
  moonlet.call("repl.status", added)
  local live_items, blocks = require("front.looks").live(agent)
  return {
    model = model,
    mode = require("std.mode").of(agent),
    branch = branch(),
    context = require("compaction.api").measure(agent, model),
    usage = agent:usage(),
    items = lists.extend(added.items, live_items),
    blocks = blocks,
  }
end

---@param dollars number
---@return string
function status.money(dollars)
  return (dollars < 0.1 and "$%.3f" or "$%.2f"):format(dollars)
end

---@param facts table
---@return fun(columns: integer): string draw which leaves out what matters least until the rest fits
local function compose(facts)
  local parts = {}
  local function add(text, rank, style)
    parts[#parts + 1] = text and { text = theme.paint(style or "faint", layout.line(text)), rank = rank }
      or nil
  end
  local percent, cost = facts.context.percent, facts.usage.cost_usd
  add(facts.model.error and "no model" or layout.fit(facts.model.name, 32), 2)
  add(facts.model.effort, 6)
  add(
    facts.mode,
    facts.mode == "default" and 5 or 1,
    facts.mode == "yolo" and "bad" or facts.mode ~= "default" and "accent" or nil
  )
  add(moonlet.paths.workspace:match("[^/]*$") .. (facts.branch and " (" .. facts.branch .. ")" or ""), 7)
  add(("%.0f%% context"):format(percent), 3, percent >= NEARLY_FULL_PERCENT and "warning" or nil)
  add(cost and cost > 0 and status.money(cost), 4)
  for _, item in ipairs(facts.items) do
    add(item, 4)
  end
  return function(columns)
    local line = ""
    for limit = 7, 1, -1 do
      local texts = {}
      for _, part in ipairs(parts) do
        texts[#texts + 1] = part.rank <= limit and part.text or nil
      end
      line = texts[1] and table.concat(texts, theme.paint("faint", SEPARATOR)) or line
      if moonlet.term.width(line) <= columns then
        break
      end
    end
    return layout.fit(line, columns)
  end
end

---@param block front.Block
---@return string[]
local function block_rows(block)
  local rows, hidden = { theme.paint("faint", layout.line(block.title)) }, 0
  local excess = #block.rows - MAX_BLOCK_ROWS
  for _, row in ipairs(block.folded and {} or block.rows) do
    -- Faint rows are the first to make room.
    if #rows > MAX_BLOCK_ROWS or hidden < excess and row.style == "faint" then
      hidden = hidden + 1
    else
      local action = row.action and theme.paint("faint", "  " .. layout.line(row.action.input)) or ""
      local room =
        math.max(layout.columns() - moonlet.term.width(action) - BLOCK_MARGIN, layout.columns() // 2)
      rows[#rows + 1] = "  "
        .. theme.paint(row.style or "", layout.fit(layout.line(row.text), room))
        .. action
    end
  end
  rows[#rows + 1] = hidden > 0 and theme.paint("faint", ("  and %d more"):format(hidden)) or nil
  return rows
end

---A script that fails here takes the line for its error, and the session goes on.
---@param agent moonlet.Agent
---@return fun(columns: integer): string draw
---@return string[] blocks as rows
function status.line(agent)
  local rows = {}
  local is_composed, draw = pcall(function()
    local facts = status.facts(agent)
    for _, block in ipairs(facts.blocks) do
      lists.extend(rows, block_rows(block))
    end
    return compose(facts)
  end)
  return is_composed and draw or function()
    return theme.paint("bad", layout.line(draw))
  end, rows
end

return status
