-- The REPL's own finished rows: what the user said, and how an input ended.

local glyphs = require("front.glyphs")
local layout = require("front.terminal.layout")
local lists = require("std.lists")
local screen = require("front.terminal.screen")
local theme = require("front.terminal.theme")

local paint = theme.paint

local ECHO_LINES, ECHO_LINE_BYTES = 20, 2000
local ERROR_BYTES = 20000
local RECALLED_MESSAGES, RECALLED_ROWS = 200, 30

local transcript = { PROMPT = paint("accent", "> ") }

---@param text string
function transcript.echo(text)
  local rows, lines = {}, layout.lines(layout.safe(require("front.secrecy").hide(text)))
  for index = 1, math.min(#lines, ECHO_LINES) do
    local line = paint("strong", layout.fit(lines[index], ECHO_LINE_BYTES))
    lists.extend(rows, layout.wrap(line, layout.columns(), index == 1 and transcript.PROMPT or "  "))
  end
  rows[#rows + 1] = #lines > ECHO_LINES
      and paint("faint", glyphs.own("  … %d more lines"):format(#lines - ECHO_LINES))
    or nil
  screen.print(rows)
end

---@param outcome moonlet.Outcome
---@param streamed? string the answer that is on the screen already
function transcript.outcome(outcome, streamed)
  local text = outcome.text ~= streamed and outcome.text or ""
  local format = type(outcome.details) == "table" and outcome.details.format
  if format == "diff" or text:find("^diff %-%-git ") or text:find("\n@@ %-%d[%d,]* %+%d") then
    screen.print(require("front.terminal.diff")(text))
  elseif format == "markdown" and moonlet.term.capable then
    screen.print(require("front.terminal.markdown").render(text))
  elseif text ~= "" then
    screen.print(format == "verbatim" and layout.lines(glyphs.clean(text)) or layout.prose(text, ""))
  end
  -- A shell command's own line has said that it failed.
  if outcome.error and format ~= "verbatim" then
    local style = outcome.status == "interrupted" and "warning" or "bad"
    screen.print(layout.prose(moonlet.text.clip(outcome.error, ERROR_BYTES), style))
  end
end

---Shows what a command's `run` returned.
---@param result string|moonlet.Result|nil
---@param why? string
function transcript.result(result, why)
  local whole = type(result) == "table" and result
    or { text = result or why, is_error = not result and why ~= nil }
  local text, problem = not whole.is_error and whole.text or "", whole.is_error and whole.text or nil
  transcript.outcome({ status = "done", text = text, error = problem, details = whole.details })
end

---@param line string
function transcript.not_sent(line)
  local row = "Not sent (Up brings it back): " .. layout.line(require("front.secrecy").hide(line))
  screen.print({ paint("faint", layout.fit(row, layout.columns())) }, "step")
end

---Shows the last exchange of a session that has one.
---@param agent moonlet.Agent
function transcript.recall(agent)
  local asked, answered
  for _, entry in ipairs(agent:entries({ last = RECALLED_MESSAGES })) do
    if entry.type == "user" and not entry.source then
      asked, answered = entry.text, nil
    elseif entry.type == "reply" and entry.text:find("%S") then
      answered = entry.text
    end
  end
  if asked or answered then
    screen.print({ paint("faint", ("Session %s left off here:"):format(layout.line(agent.id))) })
  end
  if asked then
    transcript.echo(asked)
  end
  local rows = answered and require("front.terminal.markdown").render(answered) or {}
  screen.print(
    lists.extend(
      { #rows > RECALLED_ROWS and paint("faint", glyphs.own("…")) or nil },
      layout.last(rows, RECALLED_ROWS)
    )
  )
end

---@param agent moonlet.Agent
function transcript.farewell(agent)
  if agent.path and moonlet.fs.stat(agent.path) then
    screen.print({ paint("faint", "To resume: ") .. "moonlet --resume " .. layout.line(agent.id) })
  end
  screen.flush()
end

return transcript
