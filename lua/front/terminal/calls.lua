-- How a tool call looks: a line that says what it was and how it went, and below it what is worth seeing.

local folds = require("front.terminal.folds")
local glyphs = require("front.glyphs")
local layout = require("front.terminal.layout")
local lists = require("std.lists")
local looks = require("front.looks")
local subject_of = require("front.subject")
local theme = require("front.terminal.theme")

local paint = theme.paint

local DIFF_ROWS, NEW_FILE_ROWS, ERROR_ROWS = 40, 8, 4
local INDENT = "    "

local calls = {}

---@param call moonlet.Call
---@return string label unstyled and not yet safe to show
function calls.label(call)
  return call.name .. " " .. subject_of(call)
end

---@param call moonlet.Call
---@param look? front.Look
---@return string
function calls.title(call, look)
  local subject = layout.line(look and look.subject or subject_of(call))
  return paint("strong", layout.line(call.name)) .. (subject ~= "" and " " .. subject or "")
end

---A title, cut short if need be so that the notes after it fit.
---@param mark string
---@param title string
---@param notes string
---@param columns integer
---@return string
function calls.row(mark, title, notes, columns)
  local room = math.max(columns - moonlet.term.width(notes) - 4, columns // 3)
  return layout.fit(mark .. " " .. layout.fit(title, room) .. "  " .. paint("faint", notes), columns)
end

---@param text string
---@param count integer
---@return string[] its last lines, indented
function calls.tail(text, count)
  local rows = {}
  for _, line in ipairs(layout.lines(layout.safe(text))) do
    rows[#rows + 1] = line:find("%S") and not line:find("^%[Exit code %d+%.%]$") and line or nil
  end
  rows = layout.last(rows, count)
  for index, row in ipairs(rows) do
    rows[index] = paint("faint", layout.fit(INDENT .. row, layout.columns()))
  end
  return rows
end

---@param text string
---@return string[]
function calls.whole(text)
  local rows = layout.lines(layout.safe(text))
  for index, row in ipairs(rows) do
    rows[index] = paint("faint", INDENT .. row)
  end
  return rows
end

---@param result moonlet.Result
---@param details table
---@return string
local function outcome_of(result, details)
  if details.added and details.removed then
    return ("+%s -%s"):format(details.added, details.removed)
  elseif result.is_error then
    local code = math.type(details.exit_code) and "exit " .. details.exit_code
    return code or details.timed_out and "timed out" or details.stopped and "stopped" or "failed"
  elseif result.text:find("\n%[Output truncated") then
    return "long output"
  elseif result.text == "" or result.text:find("^%[No output") then
    return "no output"
  end
  return layout.count(select(2, result.text:gsub("\n.", "")) + 1, "line")
end

---@param given? ui.Row[] a script's
---@return string[]
function calls.styled(given)
  local rows = {}
  for _, row in ipairs(given or {}) do
    for _, line in ipairs(layout.lines(layout.safe(row.text))) do
      lists.extend(rows, layout.wrap(paint(row.style or "", line), layout.columns(), INDENT))
    end
  end
  return rows
end

---@param rows string[]
---@param limit integer
---@param number integer the fold that has all
---@return string[]
local function shortened(rows, limit, number)
  if #rows <= limit + 1 or moonlet.settings.verbose then
    return rows
  end
  local more = glyphs.own("%s… %d more lines: /output %d"):format(INDENT, #rows - limit, number)
  return lists.extend(lists.slice(rows, 1, limit), { paint("faint", more) })
end

---@param result moonlet.Result
---@param details table
---@param number integer
---@return string[]
local function body_of(result, details, number)
  if type(details.diff) == "string" then
    local rows = require("front.terminal.diff")(details.diff)
    return shortened(rows, details.created and NEW_FILE_ROWS or DIFF_ROWS, number)
  elseif moonlet.settings.verbose then
    return calls.whole(result.text)
  elseif not result.is_error then
    return {}
  elseif details.exit_code or details.stopped then
    return calls.tail(result.text, ERROR_ROWS)
  end
  local rows = layout.wrap(paint("faint", layout.line(result.text)), layout.columns(), INDENT)
  return table.move(rows, 1, math.min(#rows, ERROR_ROWS), 1, {})
end

---@param call moonlet.Call
---@param result moonlet.Result
---@param seconds number
---@param is_seen? boolean the user has seen its diff, or will see its output
---@return string[]
function calls.finished(call, result, seconds, is_seen)
  local look = looks.of(call, result)
  if look.is_hidden then
    return {}
  end
  local details = type(result.details) == "table" and result.details or {}
  local diff = type(details.diff) == "string" and details.diff
  local number = folds.add({ title = calls.label(call), text = diff or result.text, is_diff = diff and true })
  local notes =
    glyphs
      .own("%s · %s · #%d")
      :format(layout.line(look.note or outcome_of(result, details)), layout.duration(seconds), number)
  local mark = result.is_error and paint("bad", glyphs.own("✗")) or paint("good", glyphs.own("✓"))
  local rows = { calls.row(mark, calls.title(call, look), notes, layout.columns()) }
  if look.rows then
    return lists.extend(rows, shortened(calls.styled(look.rows), DIFF_ROWS, number))
  end
  return lists.extend(rows, is_seen and {} or body_of(result, details, number))
end

return calls
