-- Choosing from a list, by typing to filter it and moving through what is left.

local Draft = require("front.terminal.draft")
local glyphs = require("front.glyphs")
local layout = require("front.terminal.layout")
local lists = require("std.lists")
local theme = require("front.terminal.theme")

local paint = theme.paint

local MAX_ROWS = 10
---The selected choice is wrapped, and the others are cut short.
local MAX_CHOICE_ROWS = 3
-- stylua: ignore
local STEPS = {
  up = -1, down = 1, ["ctrl-p"] = -1, ["ctrl-n"] = 1, ["shift-tab"] = -1, tab = 1,
  ["page-up"] = -MAX_ROWS, ["page-down"] = MAX_ROWS,
}

---@class ui.Picker
---@field choices string[]
---@field matches string[]
---@field selected integer
---@field filter ui.Draft
local Picker = {}
Picker.__index = Picker

---@param choices string[]
---@return ui.Picker
function Picker.new(choices)
  for _, choice in ipairs(moonlet.term.capable and {} or choices) do
    require("front.terminal.screen").print({ "  " .. layout.line(choice) }, "question")
  end
  return setmetatable({ choices = choices, matches = choices, selected = 1, filter = Draft.new() }, Picker)
end

---Those that hold every word of the filter. One that is the filter itself comes first.
function Picker:narrow()
  local filter = self.filter.text:lower()
  self.matches, self.selected = {}, 1
  for _, choice in ipairs(self.choices) do
    local lower, has_all = choice:lower(), true
    for word in filter:gmatch("%S+") do
      has_all = has_all and lower:find(word, 1, true) ~= nil
    end
    if has_all then
      table.insert(self.matches, lower == filter and 1 or #self.matches + 1, choice)
    end
  end
end

---@param name string
---@param text? string
---@return string? choice
function Picker:press(name, text)
  if name == "enter" then
    return self.matches[self.selected]
  elseif STEPS[name] then
    self.selected = math.max(math.min(self.selected + STEPS[name], #self.matches), 1)
  else
    self.filter:press(name, text)
    self:narrow()
  end
end

---@param columns integer
---@return string[]
function Picker:rows(columns)
  if not moonlet.term.capable then
    return {
      ("filter: %s -> %s"):format(
        layout.line(self.filter.text),
        layout.line(self.matches[self.selected] or "")
      ),
    }
  end
  local rows = self.filter:rows(paint("faint", "filter: "), columns)
  local height = math.max(math.min(MAX_ROWS, select(2, moonlet.term.size()) - 2 - MAX_CHOICE_ROWS), 1)
  local first = math.max(math.min(self.selected - height // 2, #self.matches - height + 1), 1)
  for index = first, math.min(first + height - 1, #self.matches) do
    local choice = layout.safe(self.matches[index]):gsub("\n", " ")
    local wrapped = index == self.selected
      and layout.wrap(paint("accent", choice), columns, paint("accent", glyphs.own("› ")))
    lists.extend(
      rows,
      wrapped and table.move(wrapped, 1, math.min(#wrapped, MAX_CHOICE_ROWS), 1, {}) or { "  " .. choice }
    )
  end
  local count = ("%d of %d"):format(#self.matches, #self.choices)
  local keys = columns >= 50 and glyphs.own(" · ↑↓ move · Enter picks · Esc cancels")
    or glyphs.own(" · Esc cancels")
  rows[#rows + 1] = paint("faint", count .. keys)
  return rows
end

return Picker
