-- The screen: finished rows are written once, and a few live rows below them are redrawn.
--
-- The cursor rests at the top of the live rows. However a terminal rewraps them when it is resized,
-- erasing from there down is then exact.

-- There is one terminal, however often the scripts are reloaded.
if moonlet.store.screen then
  return moonlet.store.screen
end

local layout = require("front.terminal.layout")
local lists = require("std.lists")

local term = moonlet.term

local FRAME_SECONDS, TICK_SECONDS = 0.04, 0.25
---From the second column, because tmux takes an erase from the top corner as a reason to scroll.
local ERASE_DOWN = "\r\27[K\27[C\27[J\r"

---@class ui.Panel
---@field order integer higher is further down
---@field alone? boolean hides the others
---@field draw fun(columns: integer): string[], boolean? its rows, and whether they change with time

local screen = {
  ---While the line editor or another program draws, there are no live rows.
  ---@type "editor"|"program"|nil
  lent_to = nil,
}
moonlet.store.screen = screen

---@type ui.Panel[]
local panels = {}
local finished, shown, shown_columns = {}, {}, 0
local last_kind, drawn_at = nil, 0
---@type { task: moonlet.Task, is_tick: boolean }?
local timer

---@param seconds number
local function draw_in(seconds)
  if timer then
    timer.task:cancel()
  end
  local task = moonlet.spawn(function()
    moonlet.sleep(seconds)
    timer = nil
    screen.flush()
  end, { detached = true })
  timer = { task = task, is_tick = seconds == TICK_SECONDS }
end

---@param columns integer
---@return string[] rows
---@return boolean? is_moving
local function live_rows(columns)
  local rows, is_moving, top = {}, false, panels[#panels]
  for _, panel in ipairs(screen.lent_to and {} or top and top.alone and { top } or panels) do
    local own, moves = panel.draw(columns)
    lists.extend(rows, own)
    is_moving = is_moving or moves or false
  end
  rows = layout.last(rows, term.capable and math.max(select(2, term.size()) - 1, 1) or 1)
  for index, row in ipairs(rows) do
    rows[index] = layout.fit(moonlet.text.masked(row):gsub("\t", " "), columns)
  end
  return rows, is_moving
end

---Only rows that have changed are sent, for the sake of slow links.
---@param rows string[]
---@return string
local function changes(rows)
  local parts, at = {}, 1
  for index = 1, math.min(math.max(#rows, #shown), #rows + 1) do
    if rows[index] ~= shown[index] then
      parts[#parts + 1] = ("\n"):rep(index - at)
        .. (rows[index] and "\r" .. rows[index] .. "\27[K" or ERASE_DOWN)
      at = index
    end
  end
  return table.concat(parts) .. (at > 1 and ("\27[%dA"):format(at - 1) or "") .. (parts[1] and "\r" or "")
end

---A dumb terminal has one live row, which can be added to or overwritten.
---@param text string finished rows
---@param row string
---@return string
local function plain_changes(text, row)
  local old, new = shown[1] or "", text .. row
  if new:sub(1, #old) == old then
    return new:sub(#old + 1)
  end
  return "\r" .. (" "):rep(term.width(old)) .. "\r" .. new
end

---Draws now. It never waits, so it may be called while closing.
function screen.flush()
  if screen.lent_to == "program" then
    return
  elseif screen.lent_to and finished[1] then
    term.interrupt()
  end
  local columns = layout.columns()
  local rows, is_moving = live_rows(columns)
  local text = finished[1] and moonlet.text.masked(table.concat(finished, "\n")) .. "\n" or ""
  if not term.capable then
    term.write(plain_changes(text, rows[1] or ""))
  else
    if shown[1] and (text ~= "" or columns ~= shown_columns) then
      text, shown = ERASE_DOWN .. text, {}
    end
    term.write(text .. changes(rows))
  end
  finished, shown, shown_columns, drawn_at = {}, rows, columns, moonlet.now()
  if is_moving and not timer then
    draw_in(TICK_SECONDS)
  end
end

---Draws soon, so that a burst of changes makes one frame.
function screen.refresh()
  if not timer or timer.is_tick then
    draw_in(math.min(math.max(drawn_at + FRAME_SECONDS - moonlet.now(), 0), FRAME_SECONDS))
  end
end

---Adds finished rows, which must be safe already. An empty row parts them from those of another kind.
---@param rows string[]
---@param kind? string by default, a kind of their own
function screen.print(rows, kind)
  if rows[1] then
    finished[#finished + 1] = screen.gap(kind)[1]
    lists.extend(finished, rows)
    last_kind = kind or ""
    if panels[1] then
      screen.refresh()
    else
      screen.flush()
    end
  end
end

---@param kind? string
---@return string[] what goes before rows of this kind
function screen.gap(kind)
  return { last_kind and last_kind ~= kind and "" or nil }
end

---Puts the gap in now, for what is not printed from here.
function screen.part()
  finished[#finished + 1], last_kind = screen.gap()[1], nil
end

---Shows live rows until the result is closed.
---@param panel ui.Panel
---@return table
function screen.add(panel)
  local position = #panels + 1
  while position > 1 and panels[position - 1].order > panel.order do
    position = position - 1
  end
  table.insert(panels, position, panel)
  screen.refresh()
  return moonlet.defer(function()
    for index = #panels, 1, -1 do
      if panels[index] == panel then
        table.remove(panels, index)
      end
    end
    screen.flush()
  end)
end

---Takes the live rows off the screen while someone else draws, or puts them back.
---@param borrower "editor"|"program"|nil
function screen.lend(borrower)
  screen.lent_to = borrower and "editor"
  screen.flush()
  screen.lent_to = borrower
end

---For when the live rows may no longer be what was drawn.
function screen.redraw()
  shown_columns = 0
  screen.refresh()
end

function screen.ring()
  term.write(moonlet.settings.bell and "\a" or "")
end

return screen
