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

local KEYS_THAT_END_EDITING = { enter = true, paste = true, ["ctrl-c"] = true, ["ctrl-z"] = true }
---To the editor a redraw is a key, which would break up a command of several, such as vi's "dw".
local REDRAW_PAUSE_SECONDS = 1
---What the editor gets for these, in place of their bytes. Ctrl-V would have it insert a piece of the next key.
-- stylua: ignore
local FED_AS = {
  ["alt-enter"] = "\n", ["shift-enter"] = "\n", ["ctrl-enter"] = "\n",
  ["ctrl-v"] = "", ["ctrl-q"] = "", unknown = "",
}

local keyboard = {}

local unread = ""
local is_raw, is_transparent = false, false
local interrupts = 0
local fed_at, is_redraw_due = -math.huge, false
---@type string?
local last_fed
local changed = tasks.condition()

---@param wanted boolean|"transparent"
function keyboard.raw(wanted)
  is_raw = wanted and native.owns_process and native.terminals().stdin
  is_transparent = wanted == "transparent"
  native.set_raw(is_raw, is_transparent)
end

function keyboard.interrupt()
  interrupts = interrupts + 1
  changed:notify()
  native.edit_stop()
end

function keyboard.redraw()
  local pause = fed_at + REDRAW_PAUSE_SECONDS - native.clock()
  if pause <= 0 then
    native.edit_redraw()
  elseif not is_redraw_due then
    is_redraw_due = true
    tasks.spawn(function()
      tasks.sleep(pause)
      is_redraw_due = false
      keyboard.redraw()
    end, { detached = true })
  end
end

function keyboard.suspend()
  native.set_raw(false)
  native.suspend()
  native.set_raw(is_raw, is_transparent)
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

---Waits for a whole key, and leaves it unread.
---@param timeout? number
---@return runtime.Key?, string?
local function next_key(timeout)
  local why
  while true do
    if unread ~= "" and why ~= "interrupted" then
      local key = is_transparent and { name = "bytes", length = #unread, text = unread }
        or keys.decode(unread, why ~= nil)
      if key then
        return key
      end
    elseif why then
      return nil, why
    end
    why = read_more(unread ~= "" and keys.patience(unread) or timeout)
  end
end

---@param timeout? number
---@return string? name
---@return string? text or why there is no key
function keyboard.key(timeout)
  if not is_raw then
    errors.misuse("reading a key needs a terminal, and term.raw(true)")
  end
  local key, why = next_key(timeout)
  if not key then
    return nil, why
  end
  unread = unread:sub(key.length + 1)
  return key.name, key.text
end

---Passes keys on to the editor, up to the first that ends the editing.
---@param ending_keys table<string, any>
local function feed_editor(ending_keys)
  while true do
    local key = next_key()
    if not key or KEYS_THAT_END_EDITING[key.name] or ending_keys[key.name] then
      return
    elseif not native.edit_feed(FED_AS[key.name] or key.text or key.bytes or "") then
      return
    end
    unread, fed_at, last_fed = unread:sub(key.length + 1), native.clock(), key.name
  end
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
  local is_feeding = true
  last_fed = nil
  local _ <close> = tasks.spawn(function()
    feed_editor(options.keys or {})
    is_feeding = false
    native.edit_feed()
  end)
  local edited, why = tasks.await(promise, nil, function(typed)
    native.edit_answer(options.hint and options.hint(typed) or "")
  end)
  if not edited then
    return nil, why
  elseif is_feeding and last_fed == "ctrl-d" then
    -- Only the editor knows whether the line was empty, and then it ends by itself.
    unread = "\4" .. unread
  end
  return edited.text, edited.cursor
end

return keyboard
