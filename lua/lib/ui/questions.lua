-- The `ask` operation on a terminal. What is asked is printed whole; only the way to answer is live.

local Draft = require("ui.draft")
local focus = require("ui.focus")
local layout = require("ui.layout")
local screen = require("ui.screen")
local theme = require("ui.theme")

local paint, term = theme.paint, moonlet.term

local NO_ANSWER = "the user gave no answer"
local GIVES_UP = { esc = true, ["ctrl-c"] = true, ["ctrl-d"] = true }

---Shows `draw` alone, and feeds keys to `press` until that returns something.
---@param keyboard ui.Focus
---@param draw fun(columns: integer): string[]
---@param press fun(name: string, text?: string): any
---@return any answer nil if the user gave up
local function interact(keyboard, draw, press)
  local _ <close> = screen.add({ order = 10, alone = true, draw = draw })
  screen.flush()
  while true do
    local name, text = keyboard:key()
    if GIVES_UP[name] or (not name and text == "closed") then
      return nil
    end
    local answer = name and press(name, text)
    if answer then
      return answer
    end
    screen.refresh()
  end
end

---@param keyboard ui.Focus
---@param prompt string
---@param is_secret? boolean
---@return string?
local function read_text(keyboard, prompt, is_secret)
  local draft = Draft.new()
  return interact(keyboard, function(columns)
    return draft:rows(paint("accent", prompt), columns, is_secret)
  end, function(name, text)
    return name == "enter" and draft:take() or draft:press(name, text)
  end)
end

---Any other letter means that the user is writing a message, so it goes there, as do those that follow it.
---@param keyboard ui.Focus
---@param options { [1]: string, [2]: string }[] each a letter and what it means
---@return string? letter
local function read_letter(keyboard, options)
  local letters, labels = {}, {}
  for index, option in ipairs(options) do
    letters[option[1]], labels[index] =
      option[1], paint("accent", "[" .. option[1] .. "]") .. " " .. option[2]
  end
  local line = "  " .. table.concat(labels, "   ")
  if not term.capable then
    screen.print({ line }, "question")
  end
  return interact(keyboard, function(columns)
    if not term.capable or term.width(line) <= columns then
      return { term.capable and line or "? " }
    end
    local rows = {}
    for _, label in ipairs(labels) do
      layout.extend(rows, layout.wrap(label, columns, "  "))
    end
    return rows
  end, function(name, text)
    local letter = name == "text" and letters[(text or ""):lower()]
    if letter and not focus.typing_for() then
      return letter
    elseif text or focus.typing_for() then
      keyboard:pass_back(name, text)
    end
  end)
end

---@param text string
---@param style string
---@return string[]
local function paragraphs(text, style)
  local rows = {}
  for _, line in ipairs(layout.lines(layout.safe(text))) do
    layout.extend(rows, layout.wrap(paint(style, line), layout.columns()))
  end
  return rows
end

---Everything that the call would do. Nothing here may be left out or cut short.
---@param call moonlet.Call
---@param preview? table
---@return string[]
local function describe(call, preview)
  if preview and preview.diff then
    local change = preview.diff ~= "" and require("ui.diff")(preview.diff) or {}
    return layout.extend(
      { "  " .. layout.safe(preview.path or "") .. (preview.created and " (new)" or "") },
      change
    )
  end
  local names, rows = {}, {}
  for name in pairs(call.args) do
    names[#names + 1] = name
  end
  table.sort(names)
  for _, name in ipairs(names) do
    local value = call.args[name]
    local label = name == "command" and "$ " or layout.line(name) .. ": "
    for index, line in
      ipairs(layout.lines(layout.safe(type(value) == "string" and value or moonlet.json.encode(value))))
    do
      rows[#rows + 1] = "  " .. paint("faint", index == 1 and label or "│ ") .. line
    end
  end
  return rows
end

---@type table<string, fun(keyboard: ui.Focus, event: table): any, string?>
local KINDS = {}

function KINDS.approval(keyboard, event)
  local call, verdict = event.call, event.verdict or {}
  local who = call.agent
      and call.agent.options.parent
      and " for " .. (call.agent.options.name or "a subagent")
    or ""
  local rows = layout.extend(
    paragraphs(("Allow %s%s?"):format(call.name, who), "heading"),
    describe(call, event.preview)
  )
  screen.print(
    layout.extend(rows, verdict.reason and paragraphs("  " .. verdict.reason, "faint") or {}),
    "question"
  )
  local options = { { "y", "yes" }, { "n", "no, and say why" } }
  if verdict.rule then
    table.insert(options, 2, { "a", "always: " .. layout.safe(verdict.rule):gsub("\n", " ") })
  end
  local letter = read_letter(keyboard, options)
  local reason = letter == "n" and read_text(keyboard, "Why not? (Enter to skip) ")
  if letter == "y" or letter == "a" then
    return letter == "y" and "yes" or "always", letter == "y" and "yes" or options[2][2]
  elseif not letter then
    moonlet.call("signal", { name = "INT", exit_code = 130 })
  end
  return { text = "no", reason = reason or nil }, "no"
end

function KINDS.confirm(keyboard, event)
  screen.print(paragraphs(event.question or "", "strong"), "question")
  local answer = read_letter(keyboard, { { "y", "yes" }, { "n", "no" } }) == "y" and "yes" or "no"
  return answer, answer
end

function KINDS.choice(keyboard, event)
  screen.print(paragraphs(event.question or "", "strong"), "question")
  local picker = require("ui.picker").new(event.choices or {})
  local answer = interact(keyboard, function(columns)
    return picker:rows(columns)
  end, function(name, text)
    return picker:press(name, text)
  end)
  return answer, answer and layout.line(answer)
end

function KINDS.text(keyboard, event)
  screen.print(paragraphs(event.question or "", "strong"), "question")
  local answer = read_text(keyboard, "? ", event.secret)
  return answer, answer and (event.secret and "(hidden)" or layout.line(answer))
end

---Calls that run together take turns to ask.
local turn = moonlet.store.question_turn
if not turn then
  turn = moonlet.channel()
  turn:send(true)
  moonlet.store.question_turn = turn
end

---@param event table
---@return any, string?
return function(event)
  turn:receive()
  local _ <close> = moonlet.defer(function()
    turn:send(true)
  end)
  -- Keys that were typed before the question appeared must never answer it.
  while focus.typing_for() do
    moonlet.sleep(focus.typing_for() or 0)
  end
  local keyboard <close> = focus.take()
  repeat
    local name, text = keyboard:key(focus.typing_for() or 0)
    if name then
      keyboard:pass_back(name, text)
    end
  until not (name or text == "interrupted")
  if event.agent and event.agent:is_running() then
    screen.ring()
  end
  local answer, echo = (KINDS[event.kind] or KINDS.text)(keyboard, event)
  screen.print({ paint("faint", "  → " .. (echo or "no answer")) }, "question")
  -- Habit adds Enter to a "y", and that must not send a half-written message.
  local name, text = keyboard:key(0)
  if name and name ~= "enter" then
    keyboard:pass_back(name, text)
  end
  return answer, not answer and NO_ANSWER or nil
end
