-- The bottom of the REPL's screen: what waits to be sent, the draft and the status line.

local focus = require("front.terminal.focus")
local history = require("repl.history")
local layout = require("front.terminal.layout")
local lists = require("std.lists")
local screen = require("front.terminal.screen")
local theme = require("front.terminal.theme")
local transcript = require("repl.transcript")

local paint, term = theme.paint, moonlet.term

local MAX_WAITING_ROWS = 4
---For the status line, and the row that makes a draft too tall.
local EDITOR_MARGIN_ROWS = 3

local input_area = {}

---@param text string
---@return integer rows that it takes as a draft
local function height_of(text)
  local columns, used = term.size(), 0
  for line in (text .. "\n"):gmatch("(.-)\n") do
    used = used + (term.width(transcript.PROMPT .. line)) // columns + 1
  end
  return used
end

---@param session repl.Session
---@param text string the draft
---@param columns integer
---@return string[]
local function footer(session, text, columns)
  local rows = (session.menu or text:find("^/")) and require("repl.completion").hint(text, session.menu) or {}
  if not rows[1] then
    rows[1] = "  "
      .. (text == "" and session.tip and paint("faint", session.tip) or session.status(columns - 2))
  end
  -- The draft comes first, since the line editor can't draw what is taller than the screen.
  local height = select(2, term.size())
  local room = math.min(height // 2, height - EDITOR_MARGIN_ROWS - height_of(text) - #rows)
  for index = 1, math.min(#session.blocks, room) do
    rows[#rows + 1] = "  " .. session.blocks[index]
  end
  for index, row in ipairs(rows) do
    rows[index] = layout.fit(row, columns)
  end
  return rows
end

---@param session repl.Session
---@param columns integer
---@return string[]
local function draw(session, columns)
  local rows, text = {}, session.draft.text
  if not term.capable then
    return (text ~= "" or not session:is_busy()) and session.draft:rows(transcript.PROMPT, columns) or {}
  end
  for _, steer in ipairs(session.steering) do
    rows[#rows + 1] = paint("faint", "  next step: " .. layout.line(steer.line))
  end
  for _, line in pairs(session.asides) do
    rows[#rows + 1] = paint("faint", "  under way: " .. layout.line(line))
  end
  for _, line in ipairs(session.queue) do
    rows[#rows + 1] = paint("faint", "  queued: " .. layout.line(require("front.secrecy").hide(line)))
  end
  rows = lists.extend(layout.last(rows, MAX_WAITING_ROWS), session.draft:rows(transcript.PROMPT, columns))
  return lists.extend(rows, footer(session, text, columns))
end

---@param session repl.Session
---@return table closing it hides the draft
function input_area.show(session)
  return screen.add({
    order = 2,
    draw = function(columns)
      return draw(session, columns)
    end,
  })
end

---The line editor redraws all of its text, which would copy to the scrollback what is above the screen.
---@param text string
---@return boolean
function input_area.suits_editor(text)
  return height_of(text) <= math.max(select(2, term.size()) - EDITOR_MARGIN_ROWS, 1)
end

---@param session repl.Session
---@return boolean is_possible
function input_area.edit(session)
  local draft = session.draft
  if not input_area.suits_editor(draft.text) then
    return false
  end
  local text, cursor = session.keyboard:readline({
    prompt = transcript.PROMPT,
    text = draft.text,
    cursor = draft.cursor,
    history = history.entries,
    vi = moonlet.settings.edit_mode == "vi",
    keys = setmetatable({ tab = true }, { __index = session.keys }),
    hint = function(typed)
      focus.note(typed ~= "" and "text" or "")
      if not input_area.suits_editor(typed) then
        term.interrupt()
      end
      return table.concat(footer(session, typed, layout.columns()), "\n")
    end,
  })
  if text then
    draft.text, draft.cursor = text, cursor --[[@as integer]]
  end
  return text ~= nil
end

return input_area
