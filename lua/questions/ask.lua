-- The `ask` operation on a terminal. What is asked is printed whole; only the way to answer is live.

local Draft = require("front.terminal.draft")
local focus = require("front.terminal.focus")
local glyphs = require("front.glyphs")
local layout = require("front.terminal.layout")
local lists = require("std.lists")
local screen = require("front.terminal.screen")
local theme = require("front.terminal.theme")

local paint, term = theme.paint, moonlet.term

local NO_ANSWER = "the user gave no answer"
---A letter answers once this long has shown that it does not begin a message.
local LETTER_SECONDS = 0.35
---More of a diff would only flood the scrollback. The pager has the rest.
local PRINTED_DIFF_BYTES = 32 * 1024
---The rows that a question takes beside what it is about.
local QUESTION_ROWS = 5
local GIVES_UP = { esc = true, ["ctrl-c"] = true, ["ctrl-d"] = true }

---Shows `draw` alone, and feeds keys to `press` until that returns something.
---@param keyboard ui.Focus
---@param draw fun(columns: integer): string[]
---@param press fun(name: string, text?: string): any
---@param patience? fun(): number? after so long without a key, `press` gets "pause"
---@return any answer nil if the user gave up
local function interact(keyboard, draw, press, patience)
  local _ <close> = screen.add({ order = 10, alone = true, draw = draw })
  screen.flush()
  while true do
    local name, text = keyboard:key(patience and patience())
    if GIVES_UP[name] or (not name and text == "closed") then
      return nil
    end
    local answer = name and press(name, text) or not name and text == "timeout" and press("pause")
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

---@class ui.Option
---@field word string its first letter is its key
---@field label? string shown in place of the word
---@field is_instant? boolean what follows its letter is not for the message

---@param options ui.Option[]
---@param columns integer
---@return string[]
local function option_rows(options, columns)
  local labels, rows = {}, {}
  for index, option in ipairs(options) do
    labels[index] = paint("accent", "[" .. option.word:sub(1, 1) .. "]")
      .. " "
      .. (option.label or option.word)
    lists.extend(rows, layout.wrap(labels[index], columns, "  "))
  end
  local line = "  " .. table.concat(labels, "   ")
  return term.width(line) <= columns and { line } or rows
end

---@param options ui.Option[]
---@param typed string
---@return ui.Option?
local function option_starting(options, typed)
  for _, option in ipairs(options) do
    if option.word:sub(1, #typed) == typed:lower() then
      return option
    end
  end
end

---An answer is an option's letter or word, and then Enter or a pause. Anything else, such as "also", means that
---the user is writing a message, so it goes there.
---@param keyboard ui.Focus
---@param options ui.Option[]
---@return ui.Option?
local function read_option(keyboard, options)
  local typed, message = "", Draft.new()
  local function pass_back(name, text)
    if typed ~= "" then
      keyboard:pass_back("text", typed)
      message:press("text", typed)
    end
    typed = ""
    if name then
      keyboard:pass_back(name, text)
      message:press(name, text)
    end
  end
  local function draw(columns)
    local kept = message.text ~= ""
      and keyboard:has_previous()
      and "  for your next message: " .. layout.line(message.text)
    return term.capable
        and lists.extend(option_rows(options, columns), { kept and paint("faint", kept) or nil })
      or { "? " }
  end
  local function press(name, text)
    local option = name == "text" and not focus.typing_for() and option_starting(options, typed .. text)
    if option then
      typed = typed .. text
      return option.is_instant and option
    elseif typed ~= "" and not text and name ~= "backspace" then
      return option_starting(options, typed)
    elseif typed ~= "" and not text then
      typed = typed:sub(1, -2)
    elseif text or focus.typing_for() then
      pass_back(name, text)
    end
  end
  screen.print(term.capable and {} or option_rows(options, layout.columns()), "question")
  local chosen = interact(keyboard, draw, press, function()
    return typed ~= "" and LETTER_SECONDS or nil
  end)
  if not chosen then
    pass_back()
  end
  return chosen
end

---Everything that the call would do. Only a diff may be cut short, and then says so.
---@param call moonlet.Call
---@param preview? table
---@param limit? integer bytes of a diff
---@return string[]
local function describe(call, preview, limit)
  if preview and preview.diff then
    local diff = moonlet.text.clip(preview.diff, limit or #preview.diff)
    local change = diff ~= "" and require("front.terminal.diff")(diff) or {}
    if #diff < #preview.diff then
      local rest = layout.count(select(2, preview.diff:sub(#diff + 1):gsub("\n", "")), "more line")
      table.insert(change, paint("warning", glyphs.own("  … %s, which v shows"):format(rest)))
    end
    return lists.extend(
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
      rows[#rows + 1] = "  " .. paint("faint", index == 1 and label or glyphs.own("│ ")) .. line
    end
  end
  return rows
end

---@param rows string[]
---@return boolean
local function is_taller_than_the_screen(rows)
  local columns, height = term.size()
  for _, row in ipairs(rows) do
    height = height - term.width(row) // columns - 1
  end
  return height < QUESTION_ROWS or #table.concat(rows) > PRINTED_DIFF_BYTES
end

---@type table<string, fun(keyboard: ui.Focus, event: table): any, string?>
local KINDS = {}

function KINDS.approval(keyboard, event)
  local call, verdict = event.call, event.verdict or {}
  local who = call.agent
      and call.agent.options.parent
      and " for " .. (call.agent.options.name or "a subagent")
    or ""
  local function rows_up_to(limit)
    local rows = layout.prose(("Allow %s%s?"):format(call.name, who), "heading")
    lists.extend(rows, describe(call, event.preview, limit))
    return lists.extend(rows, verdict.reason and layout.prose("  " .. verdict.reason, "faint") or {})
  end
  local rows = rows_up_to(PRINTED_DIFF_BYTES)
  screen.print(rows, "question")
  local options = { { word = "yes" }, { word = "no", label = "no, and say why", is_instant = true } }
  if verdict.rule then
    table.insert(
      options,
      2,
      { word = "always", label = "always: " .. layout.safe(verdict.rule):gsub("\n", " ") }
    )
  end
  if is_taller_than_the_screen(rows) then
    table.insert(options, { word = "view", label = "view all" })
  end
  local option = read_option(keyboard, options)
  while option and option.word == "view" do
    require("front.terminal.programs").page(rows_up_to(nil))
    option = read_option(keyboard, options)
  end
  if not option then
    moonlet.call("signal", { name = "INT", exit_code = 130 })
  elseif option.word ~= "no" then
    return option.word, option.label or option.word
  end
  local reason = option and read_text(keyboard, "Why not? (Enter to skip) ") or ""
  -- That is the rest of a typed "no".
  reason = reason:lower() == "o" and "" or reason
  return { text = "no", reason = reason ~= "" and reason or nil },
    reason ~= "" and "no: " .. layout.line(reason) or "no"
end

function KINDS.confirm(keyboard, event)
  screen.print(layout.prose(event.question or "", "strong"), "question")
  local option = read_option(keyboard, { { word = "yes" }, { word = "no" } })
  local answer = option and option.word or "no"
  return answer, answer
end

function KINDS.choice(keyboard, event)
  screen.print(layout.prose(event.question or "", "strong"), "question")
  local picker = require("questions.picker").new(event.choices or {})
  local answer = interact(keyboard, function(columns)
    return picker:rows(columns)
  end, function(name, text)
    return picker:press(name, text)
  end)
  return answer, answer and layout.line(answer)
end

function KINDS.text(keyboard, event)
  screen.print(layout.prose(event.question or "", "strong"), "question")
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
  screen.print({ paint("faint", glyphs.own("  → ") .. (echo or "no answer")) }, "question")
  return answer, not answer and NO_ANSWER or nil
end
