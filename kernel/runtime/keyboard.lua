-- The keyboard's half of `moonlet.term`. Bytes are taken on this thread only, so a cancelled wait loses none.

local errors = require("runtime.errors")
local keys = require("runtime.keys")
local native = require("native")
local tasks = require("runtime.tasks")

local READLINE_FIELDS = {
  prompt = "string|nil",
  text = "string|nil",
  cursor = "number|nil",
  history = "table|nil",
  vi = "boolean|nil",
  keys = "table|nil",
  hint = "function|nil",
}

local KEYS_THAT_END_EDITING = { ["ctrl-c"] = true, ["ctrl-z"] = true }

local keyboard = {}

local unread = ""
local is_raw = false
local interrupts = 0
local changed = tasks.condition()

---@param wanted boolean
function keyboard.raw(wanted)
  is_raw = wanted and native.owns_process and native.terminals().stdin
  native.set_raw(is_raw)
end

function keyboard.interrupt()
  interrupts = interrupts + 1
  changed:notify()
  native.edit_stop()
end

function keyboard.suspend()
  native.set_raw(false)
  native.suspend()
  native.set_raw(is_raw)
end

---Adds what has been typed to `unread`, waiting for it if need be.
---@param timeout? number
---@return "timeout"|"interrupted"|"closed"|nil why_not
local function read_more(timeout)
  local bytes = native.take_input()
  local interrupts_before = interrupts
  if bytes == "" and timeout ~= 0 then
    local promise = native.wait_for_input()
    local is_ready = false
    tasks.listen(promise, function()
      is_ready = true
      changed:notify()
    end)
    local _ <close> = tasks.defer(function()
      promise:abandon()
    end)
    changed:wait(function()
      return is_ready or interrupts ~= interrupts_before
    end, timeout)
    if interrupts ~= interrupts_before then
      return "interrupted"
    elseif is_ready then
      return nil
    end
    bytes = native.take_input()
  end
  if not bytes then
    return "closed"
  elseif bytes == "" then
    return "timeout"
  end
  unread = unread .. bytes
  return nil
end

---@param timeout? number
---@return string? name
---@return string? text or why there is no key
function keyboard.key(timeout)
  if not is_raw then
    errors.misuse("reading a key needs a terminal, and term.raw(true)")
  end
  local why
  while true do
    if unread ~= "" and why ~= "interrupted" then
      local name, length, text = keys.decode(unread, why ~= nil)
      if name then
        unread = unread:sub(length + 1)
        return name, text
      end
    elseif why then
      return nil, why
    end
    why = read_more(unread ~= "" and keys.patience(unread) or timeout)
  end
end

---The editor asks for a line's hint, and whether a key that it doesn't know ends the editing.
---@param question string
---@param options moonlet.ReadlineOptions
---@return string
local function answer_editor(question, options)
  local kind, subject = question:match("^(%a+) (.*)$")
  if kind == "hint" then
    return options.hint and options.hint(subject) or ""
  end
  local name = subject ~= "" and keys.decode(subject, true)
  if KEYS_THAT_END_EDITING[name] or (options.keys and options.keys[name]) then
    return "end"
  end
  return ""
end

---@param options moonlet.ReadlineOptions
---@return string? text
---@return integer|string cursor or why the terminal can't edit
function keyboard.readline(options)
  errors.expect_fields(options, READLINE_FIELDS, "readline")
  local text = options.text or ""
  local cursor = options.cursor or #text
  if not (is_raw and native.terminals().capable) then
    return nil, "editing needs a capable terminal, and term.raw(true)"
  elseif unread ~= "" then
    return text, cursor
  end
  local promise = native.edit({
    prompt = options.prompt or "",
    before_cursor = text:sub(1, cursor),
    after_cursor = text:sub(cursor + 1),
    history = options.history or {},
    vi = options.vi,
  })
  local edited, why = tasks.await(promise, nil, function(question)
    native.edit_answer(answer_editor(question, options))
  end)
  if not edited then
    return nil, why
  end
  unread = edited.unread .. unread
  return edited.text, edited.cursor
end

return keyboard
