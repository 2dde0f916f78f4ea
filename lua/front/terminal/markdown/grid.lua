-- Markdown tables. Wide columns wrap; when even that is too wide, each row becomes a list.

local glyphs = require("front.glyphs")
local inline = require("front.terminal.markdown.inline")
local layout = require("front.terminal.layout")
local lists = require("std.lists")
local theme = require("front.terminal.theme")

local GAP, MIN_WIDTH = 2, 8

---@param line string
---@return string[]
local function cells_of(line)
  local cells = {}
  local inner = line:gsub("\\|", "\0"):gsub("^%s*|", ""):gsub("|%s*$", "")
  for cell in (inner .. "|"):gmatch("(.-)|") do
    cells[#cells + 1] = ((cell:match("%S.*") or ""):match("^.*%S") or ""):gsub("%z", "|")
  end
  return cells
end

---@param records string[][]
---@param columns integer
---@return integer[]? widths nil if they can't fit
local function widths_of(records, columns)
  local widths, total = {}, -GAP
  for _, cells in ipairs(records) do
    for index, cell in ipairs(cells) do
      widths[index] = math.max(widths[index] or 1, math.min(moonlet.term.width(cell), columns))
    end
  end
  for _, width in ipairs(widths) do
    total = total + width + GAP
  end
  if #widths * (1 + GAP) - GAP > columns then
    return nil
  end
  for _ = columns + 1, total do
    local widest = 1
    for index, width in ipairs(widths) do
      widest = width > widths[widest] and index or widest
    end
    if widths[widest] <= MIN_WIDTH then
      return nil
    end
    widths[widest] = widths[widest] - 1
  end
  return widths
end

---@param records string[][]
---@param columns integer
---@return string[]
local function as_lists(records, columns)
  local rows = {}
  for number = math.min(2, #records), #records do
    for index, cell in ipairs(records[number]) do
      local label = number > 1 and records[1][index] and records[1][index] .. ": " or ""
      lists.extend(rows, layout.wrap(label .. cell, columns, index == 1 and glyphs.own("• ") or "  "))
    end
  end
  return rows
end

---@param cells string[]
---@param widths integer[]
---@param rules string[] the cells of the line below the header, which say how to align
---@return string[]
local function draw_record(cells, widths, rules)
  local wrapped, rows, height = {}, {}, 1
  for index, width in ipairs(widths) do
    wrapped[index] = layout.wrap(cells[index] or "", width)
    height = math.max(height, #wrapped[index])
  end
  for row = 1, height do
    local parts = {}
    for index, width in ipairs(widths) do
      local text = wrapped[index][row] or ""
      local is_right = (rules[index] or ""):find("^%-+:$")
      parts[index] = is_right and (" "):rep(width - moonlet.term.width(text)) .. text
        or layout.pad(text, width)
    end
    rows[row] = table.concat(parts, (" "):rep(GAP)):match("^.*%S") or ""
  end
  return rows
end

---@param lines string[]
---@param columns integer
---@return string[]
return function(lines, columns)
  local records, rules = {}, nil
  for number, line in ipairs(lines) do
    if number == 2 and line:find("^[%s|:-]+$") then
      rules = cells_of(line)
    else
      records[#records + 1] = cells_of(line)
    end
  end
  for number, cells in ipairs(records) do
    for index, cell in ipairs(cells) do
      cells[index] = theme.paint(number == 1 and rules and "strong" or "", inline.render(cell))
    end
  end
  local widths, rows = widths_of(records, columns), {}
  if not widths then
    return as_lists(records, columns)
  end
  for number, cells in ipairs(records) do
    lists.extend(rows, draw_record(cells, widths, rules or {}))
    if number == 1 and rules then
      local dashes = {}
      for index, width in ipairs(widths) do
        dashes[index] = glyphs.own("─"):rep(width)
      end
      rows[#rows + 1] = theme.paint("faint", table.concat(dashes, (" "):rep(GAP)))
    end
  end
  return rows
end
