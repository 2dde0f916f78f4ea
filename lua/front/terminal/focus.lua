-- Who has the keyboard. The latest to take it reads the keys, and the others wait for it to come back.

if moonlet.store.focus then
  return moonlet.store.focus
end

local screen = require("front.terminal.screen")

local term = moonlet.term

---Someone who has not typed for this long has stopped.
local PAUSE_SECONDS = 0.5

---@class ui.Focus
---@field queue { [1]: string, [2]: string? }[] keys that were meant for it, and read by another
---@field returned moonlet.Channel
---@field is_cooked? boolean another program has the terminal
local Focus = {}
Focus.__index = Focus

local focus = {}
moonlet.store.focus = focus

---@type ui.Focus[]
local holders = {}
local typed_at = 0

local function set_modes()
  term.raw(holders[1] ~= nil and not holders[#holders].is_cooked)
end

---@param is_cooked? boolean
---@return ui.Focus
function focus.take(is_cooked)
  term.interrupt()
  holders[#holders + 1] =
    setmetatable({ queue = {}, returned = moonlet.channel(), is_cooked = is_cooked }, Focus)
  set_modes()
  return holders[#holders]
end

function Focus:close()
  for index = #holders, 1, -1 do
    if holders[index] == self then
      table.remove(holders, index)
    end
  end
  set_modes()
  if holders[1] then
    holders[#holders].returned:send(true)
  end
end
Focus.__close = Focus.close

local function suspend()
  screen.lend("program")
  term.suspend()
  screen.lend(nil)
end

---Like `term.key`. It gives nil and "interrupted" whenever the caller should look around and try again.
---@param timeout? number
---@return string? name
---@return string? text
function Focus:key(timeout)
  if holders[#holders] ~= self then
    self.returned:receive()
    return nil, "interrupted"
  elseif self.queue[1] then
    return table.unpack(table.remove(self.queue, 1))
  end
  local name, text = term.key(timeout)
  if name == "ctrl-z" then
    suspend()
    return nil, "interrupted"
  end
  -- An editor's shell window sends whole lines, with their line feeds.
  return name == "ctrl-j" and not term.capable and "enter" or name, text
end

---@return boolean
function Focus:has_previous()
  return holders[1] ~= self
end

---Gives a key to whoever had the keyboard before.
---@param name string
---@param text? string
function Focus:pass_back(name, text)
  focus.note(name)
  local previous = holders[#holders - 1]
  if previous then
    table.insert(previous.queue, { name, text })
  end
end

---@param options moonlet.ReadlineOptions
---@return string?, integer|string|nil
function Focus:readline(options)
  screen.lend("editor")
  local _ <close> = moonlet.defer(function()
    screen.lent_to = screen.lent_to ~= "editor" and screen.lent_to or nil
    screen.refresh()
  end)
  return term.readline(options)
end

---Notes a key that went into a message.
---@param name string
function focus.note(name)
  typed_at = (name == "text" or name == "backspace") and moonlet.now() or name == "enter" and 0 or typed_at
end

---@return number? seconds until the user counts as having stopped typing; nil if they have
function focus.typing_for()
  local left = typed_at + PAUSE_SECONDS - moonlet.now()
  return left > 0 and left <= PAUSE_SECONDS + 0.01 and left or nil
end

---Leaves the terminal to a program, such as an editor, until that ends.
---@param start fun(): moonlet.Process?, string?
---@return moonlet.Process?, string?
function focus.lend(start)
  local holder = focus.take(true)
  screen.lend("program")
  local is_started, process, why = pcall(start)
  moonlet.spawn(function()
    if is_started and process then
      process:wait()
    end
    holder:close()
    screen.lend(nil)
  end, { detached = true })
  return is_started and process or nil, is_started and why or not is_started and tostring(process) or nil
end

---After a resize, or when the shell continues us, nothing on the terminal can be taken for granted.
function focus.recover()
  if holders[1] and not holders[#holders].is_cooked then
    term.interrupt()
    set_modes()
  end
  screen.redraw()
end

return focus
