-- Markdown that arrives in pieces, as finished rows and a preview of the rest.
--
-- Each step looks at most WINDOW bytes ahead, and waits until it has them or the end of the line.
-- So how the text was split never shows, and a long paragraph is finished row by row.

local glyphs = require("front.glyphs")
local inline = require("front.terminal.markdown.inline")
local layout = require("front.terminal.layout")
local lists = require("std.lists")
local theme = require("front.terminal.theme")

local WINDOW = 200
local LONGEST_CHARACTER = 4
local MAX_TABLE_LINES, MAX_TABLE_LINE_BYTES = 200, 4000
---A larger table is previewed by its ends, since a preview is drawn many times a second.
local MAX_PREVIEWED_BYTES = 16000

---@class ui.Markdown
---@field columns fun(): integer
---@field buffer string
---@field at integer the first byte of `buffer` that is not rendered yet
---@field held? string[] the start of a long line of code, which goes on in `buffer`
---@field rows string[] finished, and not taken yet
---@field table string[] the lines of a table that has not ended
---@field fence? { mark: string, language: string }
---@field row? string the unfinished row of the paragraph under way
---@field lead string what starts that row
---@field indent string what starts the following ones
---@field style string
---@field previous string the last character rendered
---@field has_begun? boolean
---@field owes_gap? boolean
local Markdown = {}
Markdown.__index = Markdown

---@param columns? fun(): integer
---@return ui.Markdown
function Markdown.new(columns)
  return setmetatable(
    { columns = columns or layout.columns, buffer = "", at = 1, rows = {}, table = {} },
    Markdown
  )
end

---@param row string
function Markdown:emit(row)
  self.rows[#self.rows + 1] = self.owes_gap and "" or nil
  self.rows[#self.rows + 1], self.has_begun, self.owes_gap = row, true, false
end

function Markdown:end_table()
  for _, row in
    ipairs(self.table[1] and require("front.terminal.markdown.grid")(self.table, self.columns()) or {})
  do
    self:emit(row)
  end
  self.table = {}
end

---Code is neither indented nor wrapped, so that it can be copied from the screen.
---@param line string
---@param fence { mark: string, language: string }
function Markdown:add_code(line, fence)
  local mark = line:match("^%s*([`~]+)%s*$")
  if mark and mark:sub(1, #fence.mark) == fence.mark then
    self.fence = nil
    self:emit(theme.paint("faint", line))
  else
    self:emit(require("front.terminal.markdown.highlight")(line, fence.language))
  end
end

---@param line string
---@return boolean is_taken false if it starts a paragraph
function Markdown:add_whole_line(line)
  if self.fence then
    self:add_code(line, self.fence)
    return true
  elseif line:find("^ ? ? ?|") and #line <= MAX_TABLE_LINE_BYTES then
    self.table[#self.table + 1] = line:gsub("\t", " ")
    if #self.table >= MAX_TABLE_LINES then
      self:end_table()
    end
    return true
  elseif #line >= WINDOW then
    return false
  end
  self:end_table()
  local mark, language = line:match("^%s*(```+)%s*([%w+#-]*)[^`]*$")
  if not mark then
    mark, language = line:match("^%s*(~~~+)%s*([%w+#-]*)")
  end
  if mark then
    self.fence = { mark = mark, language = language:lower() }
    self:emit(theme.paint("faint", line))
  elseif line:find("^%s*([-*_])%1%1[-*_]*%s*$") then
    self:emit(theme.paint("faint", glyphs.own("─"):rep(math.min(self.columns(), 40))))
  elseif line:find("%S") then
    return false
  else
    self.owes_gap = self.has_begun
  end
  return true
end

---@param text string the start of a line
function Markdown:begin_paragraph(text)
  self:end_table()
  local margin, mark, after = text:match("^(%s*)(%S*)%s*()")
  local lead, style = "", ""
  if mark:find("^#+$") and #mark <= 6 then
    lead, style = theme.is_on and "" or mark .. " ", #mark <= 2 and "heading" or "strong"
  elseif mark:find("^[-*+]$") then
    lead = glyphs.own("• ")
  elseif mark:find("^%d%d?%d?[.)]$") then
    lead = mark .. " "
  elseif mark == ">" then
    lead, style = theme.paint("faint", glyphs.own("│ ")), "emphasis"
  else
    after = #margin + 1
  end
  margin = margin:gsub("\t", "    "):gsub("%s", " "):sub(1, self.columns() // 3)
  self.lead, self.style, self.row, self.previous = margin .. lead, style, "", ""
  self.indent = mark == ">" and self.lead or (" "):rep(moonlet.term.width(self.lead))
  self.at = self.at + after - 1
end

---@param text string what comes next in the paragraph
function Markdown:add_piece(text)
  local piece, length = inline.first(text, self.previous)
  self.at, self.previous = self.at + length, text:sub(length, length)
  local columns = self.columns() - moonlet.term.width(self.lead)
  local row, rest = layout.split(self.row .. theme.paint(self.style, (piece:gsub("\t", " "))), columns)
  while rest do
    self:emit(self.lead .. row)
    self.lead = self.indent
    row, rest = layout.split(rest, columns)
  end
  self.row = row
end

---@param stop? integer where the line ends, if that has arrived
---@return boolean advanced
function Markdown:step(stop)
  local buffer, at = self.buffer, self.at
  local last = at + WINDOW + LONGEST_CHARACTER
  local may_be_table = #buffer - at < MAX_TABLE_LINE_BYTES and buffer:find("^ ? ? ?|", at)
  local needs_whole_line = not self.row and (self.fence or may_be_table)
  if not stop and (needs_whole_line or last > #buffer) then
    return false
  end
  local window = moonlet.text.clip(buffer:sub(at, math.min(last, (stop or last + 1) - 1)), WINDOW)
  if self.row and window ~= "" then
    self:add_piece(window)
  elseif self.row then
    if moonlet.term.width(self.row) > 0 or self.lead ~= self.indent then
      self:emit(self.lead .. self.row)
    end
    self.row, self.at = nil, at + 1
  elseif stop and self:add_whole_line(buffer:sub(at, stop - 1)) then
    self.at = stop + 1
  else
    self:begin_paragraph(window)
  end
  return true
end

---@param text string
---@return string[] rows that are now finished
function Markdown:feed(text)
  self.buffer, self.at = self.buffer:sub(self.at) .. glyphs.clean((text:gsub("\r", ""))), 1
  local stop = self.buffer:find("\n", 1, true)
  if stop and self.held then
    local start = table.concat(self.held)
    self.buffer, self.held, stop = start .. self.buffer, nil, #start + stop
  end
  while self:step(stop) do
    if stop and self.at > stop then
      stop = self.buffer:find("\n", self.at, true)
    end
  end
  -- Left in the buffer, it would be copied again with every piece that arrives.
  if self.fence and #self.buffer - self.at > MAX_TABLE_LINE_BYTES then
    self.held = lists.extend(self.held or {}, { self.buffer:sub(self.at) })
    self.buffer, self.at = "", 1
  end
  local rows = self.rows
  self.rows = {}
  return rows
end

---@return string[] rows all that are left
function Markdown:finish()
  local rows = self:feed((self.row or self.held or self.at <= #self.buffer) and "\n" or "")
  self:end_table()
  return lists.extend(rows, self.rows)
end

---@param lines string[] of a table
---@return string[] lines its header, and as many of the last as may be previewed
local function ends_of(lines)
  local first, size = #lines + 1, 0
  while first > 3 and size < MAX_PREVIEWED_BYTES do
    first = first - 1
    size = size + #lines[first]
  end
  return table.move(lines, math.max(first, 3), #lines, 3, { lines[1], lines[2] })
end

---@return string[] rows what `finish` would give now, short of what is too long to be shown
function Markdown:preview()
  local copy = Markdown.new()
  for key, value in pairs(self) do
    copy[key] = value
  end
  copy.rows, copy.table = {}, ends_of(self.table)
  if self.held then
    copy.buffer, copy.held = moonlet.text.clip(self.held[1], MAX_TABLE_LINE_BYTES), nil
  end
  return copy:finish()
end

---@param text string
---@return string[]
function Markdown.render(text)
  local markdown = Markdown.new()
  return lists.extend(markdown:feed(text), markdown:finish())
end

return Markdown
