-- Fitting styled text into columns.

local glyphs = require("front.glyphs")
local theme = require("front.terminal.theme")

local term = moonlet.term

local MAX_WRAPPED_BYTES = 4000
---Styles and combining marks take no room, so a row is limited in bytes too.
local MAX_BYTES_PER_COLUMN = 64

local layout = {}

---The last column stays empty, because terminals differ in what they do on reaching it.
---@return integer
function layout.columns()
  return math.max(term.size() - 1, 4)
end

---Makes anyone's text safe to show.
---@param text any
---@return string
function layout.safe(text)
  return (glyphs.clean(moonlet.text.masked(tostring(text))):gsub("\t", "    "))
end

---@param text any
---@return string safe and on one line
function layout.line(text)
  return (
    layout
      .safe(moonlet.text.clip(moonlet.text.masked(tostring(text)), 1000))
      :gsub("%s+", " ")
      :gsub("^ ", "")
      :gsub(" $", "")
  )
end

---@param text string
---@return string[]
function layout.lines(text)
  local lines = {}
  for line in (text:gsub("\n$", "") .. "\n"):gmatch("(.-)\n") do
    lines[#lines + 1] = line
  end
  return lines
end

---@param text string
---@return string sequences that are still in force at its end
local function open_styles(text)
  local styles = ""
  for sequence in text:gmatch("\27%[[%d;]*m") do
    styles = sequence == theme.RESET and "" or styles .. sequence
  end
  return styles
end

---@param text string
---@param columns integer
---@return string
function layout.fit(text, columns)
  if #term.clip(text, columns) == #text then
    return text
  end
  local dots = glyphs.own("…")
  dots = term.width(dots) < columns and dots or "."
  local head = term.clip(text, columns - term.width(dots))
  return head .. dots .. (open_styles(head) ~= "" and theme.RESET or "")
end

---@param text string
---@param columns integer
---@return string
function layout.pad(text, columns)
  return text .. (" "):rep(columns - term.width(text))
end

---@param columns integer
---@return integer
local function max_row_bytes(columns)
  return MAX_BYTES_PER_COLUMN * math.max(columns, 8)
end

---Breaks off one row, at a space if there is one. Styles carry over.
---@param text string
---@param columns integer
---@return string row
---@return string? rest
function layout.split(text, columns)
  local row = term.clip(text, columns)
  if #row > max_row_bytes(columns) then
    row = moonlet.text.clip(row, max_row_bytes(columns)):gsub("\27[[%d;]*$", "")
  end
  if #row == #text then
    return text
  elseif text:sub(#row + 1, #row + 1) ~= " " then
    row = row:match("^(.*%S) ") or row
  end
  local styles = open_styles(row)
  return row .. (styles ~= "" and theme.RESET or ""), styles .. text:match("^ *(.*)", #row + 1)
end

---@param text string one line
---@param columns integer
---@param lead? string starts the first row; the others are indented as far
---@return string[]
function layout.wrap(text, columns, lead)
  local rows, indent = {}, term.width(lead or "")
  ---@type string?
  local rest, at, ahead = "", 1, max_row_bytes(columns)
  while rest and (rest ~= "" or at <= #text or not rows[1]) do
    -- Each split copies the rest, so the text is let in a little at a time.
    if #rest <= ahead and at <= #text then
      local stop = text:find("[^\x80-\xBF]", at + ahead + 1) or #text + 1
      rest, at = rest .. text:sub(at, stop - 1), stop
    end
    local row
    row, rest = layout.split(rest, columns - indent)
    rows[#rows + 1] = (rows[1] and (" "):rep(indent) or lead or "") .. row
  end
  return rows
end

---@param line string
---@param columns integer
---@return string lead what its later rows hang below: its margin, or the first column of a listing
local function lead_of(line, columns)
  local lead = line:match("^ *%S.-   *") or ""
  return lead ~= "" and term.width(lead) <= columns * 0.6 and lead or line:match("^ *")
end

---Anyone's text, made safe and wrapped at spaces. A line with a word too long for that, such as a URL, is left
---to the terminal, from which it can then be copied whole.
---@param text string
---@param style string
---@return string[]
function layout.prose(text, style)
  local rows, columns = {}, layout.columns()
  for _, line in ipairs(layout.lines(layout.safe(text))) do
    local can_wrap = #line <= MAX_WRAPPED_BYTES and term.width(line) > columns
    local lead = can_wrap and lead_of(line, columns) or ""
    for word in (can_wrap and line:sub(#lead + 1) or ""):gmatch("%S+") do
      can_wrap = can_wrap and term.width(lead .. word) <= columns
    end
    for _, row in ipairs(can_wrap and layout.wrap(line:sub(#lead + 1), columns, lead) or { line }) do
      rows[#rows + 1] = theme.paint(style, row)
    end
  end
  return rows
end

---@generic T
---@param list T[]
---@param count integer
---@return T[]
function layout.last(list, count)
  return table.move(list, math.max(#list - count + 1, 1), #list, 1, {})
end

---@param seconds number
---@return string
function layout.duration(seconds)
  local whole = math.floor(seconds)
  if whole >= 60 then
    return ("%dm%02ds"):format(whole // 60, whole % 60)
  elseif math.type(seconds) == "float" and seconds < 0.1 then
    return ("%.0fms"):format(math.max(seconds, 0) * 1000)
  end
  return (math.type(seconds) == "integer" or whole >= 10) and whole .. "s" or ("%.1fs"):format(seconds)
end

---@param count integer
---@param noun string
---@return string
function layout.count(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

return layout
