-- Text that is being typed, with the few editing keys that work while the line editor is away.

local layout = require("front.terminal.layout")
local lists = require("std.lists")
local theme = require("front.terminal.theme")

local term = moonlet.term

---A longer paste is shown as a label, which keeps the draft within the screen.
local MAX_PASTE_LINES, MAX_PASTE_BYTES = 10, 1000
local MAX_ROWS = 6

---@class ui.Draft
---@field text string
---@field cursor integer how many bytes are before it
---@field pastes table<string, string> by label
---@field paste_count integer
---@field recalled table<string, string> what labels from elsewhere stand for
local Draft = {}
Draft.__index = Draft

---@param recalled? table<string, string>
---@return ui.Draft
function Draft.new(recalled)
  return setmetatable(
    { text = "", cursor = 0, pastes = {}, paste_count = 0, recalled = recalled or {} },
    Draft
  )
end

---Replaces the bytes between two positions of the cursor.
---@param from integer
---@param to integer
---@param text string
function Draft:replace(from, to, text)
  self.text, self.cursor = self.text:sub(1, from) .. text .. self.text:sub(to + 1), from + #text
end

---@param text string
function Draft:insert(text)
  local lines = select(2, text:gsub("\n.", "%0")) + 1
  if lines > MAX_PASTE_LINES or #text > MAX_PASTE_BYTES or term.clean(text) ~= text then
    self.paste_count = self.paste_count + 1
    local size = lines > 1 and layout.count(lines, "line") or layout.count(#text, "byte")
    local label = ("[paste %d: %s]"):format(self.paste_count, size)
    self.pastes[label], text = text, label
  end
  self:replace(self.cursor, self.cursor, text)
end

---Empties the draft.
---@return string text with its pastes in full
function Draft:take()
  local text = self.text:gsub("%[%a+ %d+: %d+ %a+%]", function(label)
    return self.pastes[label] or self.recalled[label]
  end)
  self.text, self.cursor, self.pastes, self.paste_count = "", 0, {}, 0
  return text
end

---@type table<string, fun(text: string, cursor: integer): integer>
local PLACES = {
  left = function(text, cursor)
    return cursor > 0 and utf8.offset(text, -1, cursor + 1) - 1 or 0
  end,
  right = function(text, cursor)
    return cursor + #term.clip(text:sub(cursor + 1):match("^\n?[^\n]*"), 1)
  end,
  home = function(text, cursor)
    return #(text:sub(1, cursor):match("^.*\n") or "")
  end,
  ["end"] = function(text, cursor)
    return cursor + #text:match("^[^\n]*", cursor + 1)
  end,
  word = function(text, cursor)
    return cursor - #text:sub(1, cursor):reverse():match("^%s*%S*")
  end,
}

function PLACES.up(text, cursor)
  return math.max(PLACES.home(text, cursor) - 1, 0)
end

function PLACES.down(text, cursor)
  return PLACES["end"](text, math.min(PLACES["end"](text, cursor) + 1, #text))
end

-- stylua: ignore
local MOVES = {
  up = "up", down = "down",
  left = "left", right = "right", home = "home", ["end"] = "end", ["ctrl-left"] = "word", ["alt-b"] = "word",
  ["ctrl-b"] = "left", ["ctrl-f"] = "right", ["ctrl-a"] = "home", ["ctrl-e"] = "end",
}
-- stylua: ignore
local DELETIONS = {
  backspace = "left", delete = "right", ["ctrl-d"] = "right", ["ctrl-u"] = "home", ["ctrl-k"] = "end",
  ["ctrl-w"] = "word", ["alt-backspace"] = "word",
}
local LINE_BREAKS = lists.set("ctrl-j alt-enter shift-enter ctrl-enter")

---@param name string a key; one that does not edit is ignored
---@param text? string
function Draft:press(name, text)
  local place = PLACES[MOVES[name] or DELETIONS[name]]
  local target = place and place(self.text, self.cursor)
  if MOVES[name] then
    self.cursor = target
  elseif target then
    self:replace(math.min(target, self.cursor), math.max(target, self.cursor), "")
  elseif text or LINE_BREAKS[name] then
    self:insert(text or "\n")
  end
end

---The rows around the cursor, which is drawn, since the terminal's own rests elsewhere.
---@param prompt string
---@param columns integer
---@param is_secret? boolean
---@return string[]
function Draft:rows(prompt, columns, is_secret)
  local before, after = self.text:sub(1, self.cursor), self.text:sub(self.cursor + 1)
  if is_secret then
    before, after = ("*"):rep(math.min(#self.text, 40)), ""
  end
  local under = theme.is_on and term.clip(after:match("^[^\n\t]*"), 1) or ""
  local cursor = theme.is_on and theme.paint("cursor", under ~= "" and under or " ")
    or term.capable and "_"
    or ""
  local function wrapped(text)
    local rows = {}
    for line in (text:gsub("\t", "    ") .. "\n"):gmatch("(.-)\n") do
      lists.extend(rows, layout.wrap(line, columns, rows[1] and (" "):rep(term.width(prompt)) or prompt))
    end
    return rows
  end
  local rows = wrapped(before .. cursor .. after:sub(#under + 1))
  local first = math.max(#wrapped(before .. cursor) - MAX_ROWS + 1, 1)
  return table.move(rows, first, math.min(first + MAX_ROWS - 1, #rows), 1, {})
end

return Draft
