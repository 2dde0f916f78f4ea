-- Streaming text as it was written, for a terminal that can redraw only its last row.

local layout = require("front.terminal.layout")
local lists = require("std.lists")

---@class ui.PlainText
---@field row string
local PlainText = {}
PlainText.__index = PlainText

---@return ui.PlainText
function PlainText.new()
  return setmetatable({ row = "" }, PlainText)
end

---@param text string
---@return string[]
function PlainText:feed(text)
  local rows = {}
  for line in (self.row .. layout.safe((text:gsub("\r", ""))) .. "\n"):gmatch("(.-)\n") do
    lists.extend(rows, layout.wrap(line, layout.columns()))
  end
  self.row = table.remove(rows)
  return rows
end

---@return string[]
function PlainText:finish()
  return { self.row ~= "" and self.row or nil }
end
PlainText.preview = PlainText.finish

return PlainText
