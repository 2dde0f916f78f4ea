-- As much of a terminal as it takes to keep only the last frame of what a program draws again and again.
--
-- Text that is written into a row replaces the rest of that row: who goes back means to draw it anew.

---As many as the job's terminal has. The cursor can't go back further.
local HEIGHT = 50
local MAX_COLUMN = 200
---A longer row is passed on in parts, and so is an escape sequence that never ends.
local MAX_ROW_BYTES = 64 * 1024
---Takes back the unfinished row that was passed on before.
local ERASE_ROW = "\r\27[K"
---The rows and columns by which these control sequences move the cursor.
local STEPS = { A = { -1, 0 }, B = { 1, 0 }, C = { 0, 1 }, D = { 0, -1 } }

---@class jobs.Screen
---@field rows string[] those that have not been passed on as finished
---@field row integer the cursor's
---@field column? integer how many characters are before the cursor; nil at the row's end
---@field unread string the start of an escape sequence
local Screen = {}
Screen.__index = Screen

---@return jobs.Screen
function Screen.new()
  return setmetatable({ rows = { "" }, row = 1, unread = "" }, Screen)
end

---@param text string
---@return integer
local function length_of(text)
  return utf8.len(text) or #text
end

---@return integer
function Screen:position()
  return self.column or length_of(self.rows[self.row])
end

---Drops the rest of the row, or fills it up to the cursor.
function Screen:cut()
  local text, column = self.rows[self.row], self.column
  if column then
    local after = utf8.len(text) and utf8.offset(text, column + 1) or column + 1
    local gap = math.min(column, MAX_COLUMN) - length_of(text)
    self.rows[self.row], self.column = gap > 0 and text .. (" "):rep(gap) or text:sub(1, after - 1), nil
  end
end

---@param row integer
---@param column integer
function Screen:move(row, column)
  self.row, self.column = math.max(row, 1), math.max(column, 0)
  for index = #self.rows + 1, self.row do
    self.rows[index] = ""
  end
end

---Any other control sequence, such as a colour, is passed over.
---@param letter string its last
---@param number integer its first parameter, or 0
function Screen:control(letter, number)
  local count, step = math.max(number, 1), STEPS[letter]
  if step then
    self:move(self.row + step[1] * math.min(count, HEIGHT), self:position() + step[2] * count)
  elseif letter == "F" then
    self:move(self.row - count, 0)
  elseif letter == "G" then
    self:move(self.row, count - 1)
  elseif letter == "H" then
    -- What is at that place is kept, since the model may not have read it.
    self:move(#self.rows + (self.rows[#self.rows] ~= "" and 1 or 0), 0)
  elseif letter == "J" and number == 0 then
    self:cut()
    self.rows = table.move(self.rows, 1, self.row, 1, {})
  elseif letter == "K" then
    self.column = number ~= 0 and 0 or self.column
    self:cut()
  end
end

---@param bytes string
---@param at integer where an escape character is
---@return integer? after nil if the sequence has yet to end
function Screen:escape(bytes, at)
  local parameters, letter, after = bytes:match("^%[([ -?]*)([@-~]?)()", at + 1)
  if parameters then
    if parameters:find("^[%d;]*$") then
      self:control(letter, math.tointeger(tonumber(parameters:match("^%d*"))) or 0)
    end
    return (letter ~= "" or after <= #bytes) and after or nil
  elseif bytes:find("^[%]P_^X]", at + 1) then
    -- A title or a link. The bell or the escape that ends it is passed over next.
    return bytes:find("[\a\27\n]", at + 2)
  end
  after = bytes:match("^[ -/]*()", at + 1)
  return bytes:match("^[0-~]()", after) or after <= #bytes and after or nil
end

---@param bytes string
---@param at integer
---@return integer? after nil if more bytes are needed
function Screen:step(bytes, at)
  local text, after = bytes:match("^([\t -~\128-\255]+)()", at)
  local control = bytes:sub(at, at)
  if text then
    self:cut()
    self.rows[self.row] = self.rows[self.row] .. text
  elseif control == "\27" then
    return self:escape(bytes, at)
  elseif control == "\r" or control == "\n" then
    self:move(self.row + (control == "\n" and 1 or 0), 0)
  elseif control == "\b" then
    self:control("D", 1)
  end
  return after or at + 1
end

---@param count integer
---@return string text the first rows, which are then finished
function Screen:take(count)
  if count < 1 then
    return ""
  end
  local text = table.concat(self.rows, "\n", 1, count) .. "\n"
  self.rows = table.move(self.rows, count + 1, #self.rows, 1, { "" })
  self.row = math.max(self.row - count, 1)
  return ERASE_ROW .. text
end

---@param chunk string
---@return string text what has scrolled out of reach, for `moonlet.text.filter`
function Screen:feed(chunk)
  local bytes, at = self.unread .. chunk, 1
  repeat
    local after = self:step(bytes, at)
    at = after or at
  until not after or at > #bytes
  self.unread = #bytes - at < MAX_ROW_BYTES and bytes:sub(at) or ""
  return self:take(#self.rows[self.row] > MAX_ROW_BYTES and self.row or #self.rows - HEIGHT)
end

---@return string text all rows, for the filter. The last one stays, and may be passed on again.
function Screen:release()
  return self:take(#self.rows - 1) .. ERASE_ROW .. self.rows[1]
end

---@return string
function Screen:text()
  return table.concat(self.rows, "\n")
end

return Screen
