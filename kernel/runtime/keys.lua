-- Names for the bytes that a keyboard sends.

local native = require("native")
local settings = require("runtime.settings")

local PASTE_START, PASTE_END = "\27[200~", "\27[201~"
---Nobody types this many letters between two reads.
local FLOOD_BYTES = 200
local PASTE_PATIENCE, KEY_PATIENCE = 1, 0.05
---The bits of a sequence's second parameter, less one.
local SHIFT, ALT, CTRL = 1, 2, 4

local CONTROLS =
  { ["\r"] = "enter", ["\t"] = "tab", ["\27"] = "esc", ["\127"] = "backspace", ["\b"] = "backspace" }
-- stylua: ignore
local SEQUENCES = {
  A = "up", B = "down", C = "right", D = "left", F = "end", H = "home", Z = "shift-tab",
  P = "f1", Q = "f2", R = "f3", S = "f4",
  "home", "insert", "delete", "end", "page-up", "page-down", "home", "end",
  [11] = "f1", [12] = "f2", [13] = "f3", [14] = "f4", [15] = "f5", [17] = "f6",
  [18] = "f7", [19] = "f8", [20] = "f9", [21] = "f10", [23] = "f11", [24] = "f12",
}

---The code points from here on stand for keys that have no character.
local FIRST_PRIVATE_CODE = 0xE000

---@class runtime.Key
---@field name string
---@field length integer how many bytes it took
---@field text? string of a "text" or a "paste"
---@field bytes? string its form for the line editor, if it has one

local keys = {}

---@param bytes string
---@return string text in which what is not UTF-8 has become U+FFFD
local function pasted(bytes)
  -- The space keeps the first bytes from being taken for a byte order mark.
  return (assert(native.decode(" " .. bytes)):sub(2):gsub("\r\n?", "\n"))
end

---@param name string
---@param held integer
---@return string
local function with_modifiers(name, held)
  return (held & CTRL > 0 and "ctrl-" or "")
    .. (held & ALT > 0 and "alt-" or "")
    .. (held & SHIFT > 0 and "shift-" or "")
    .. name
end

---A key as kitty's protocol and xterm's modifyOtherKeys report it.
---@param code integer
---@param held integer
---@return runtime.Key
local function coded_key(code, held)
  local char = code < FIRST_PRIVATE_CODE and utf8.char(code) or ""
  if not utf8.len(char) or char == "" then
    return { name = "unknown", length = 0 }
  elseif CONTROLS[char] and held & (SHIFT | CTRL) > 0 then
    return { name = with_modifiers(CONTROLS[char], held), length = 0, bytes = char:match("[\b\127]") }
  elseif held & CTRL > 0 and char:find("^[@-_a-z]") then
    char = string.char(code & 31)
  elseif held & SHIFT > 0 then
    char = char:upper()
  end
  return assert(keys.decode((held & ALT > 0 and "\27" or "") .. char, true))
end

---What is no key, such as a terminal's report, is "unknown".
---@param sequence string a whole one
---@return runtime.Key
local function sequence_key(sequence)
  local first, second, third, final = sequence:match("^\27[%[O](%d*);?(%d*);?(%d*)([%a~])$")
  local number, held =
    math.tointeger(tonumber(first or "")), (math.tointeger(tonumber(second or "")) or 1) - 1
  local code = final == "u" and number or final == "~" and number == 27 and math.tointeger(tonumber(third))
  if code then
    return coded_key(code, math.max(held, 0))
  end
  local name = sequence == "\27OM" and "enter"
    or third == "" and SEQUENCES[final == "~" and number or (second == "" or number == 1) and final]
  if not name then
    return { name = "unknown", length = 0 }
  end
  -- The editor would leave the end of any other form behind, as text.
  local is_known_form = sequence:find("^\27O%u$") or sequence:find("^\27%[%u$") or number and #second < 2
  return {
    name = with_modifiers(name, math.max(held, 0)),
    length = 0,
    bytes = is_known_form and sequence or nil,
  }
end

---@param bytes string
---@return string? sequence the whole one that they start with
local function sequence_in(bytes)
  -- A Linux console's F1 to F5, an old mouse report, and any other control sequence.
  local sequence = bytes:match("^\27%[%[%u")
    or bytes:match("^\27%[M...")
    or bytes:match("^\27[%[O][ -?]*[@-~]")
  -- A terminal's answer in words, such as its colours or its name.
  return sequence or bytes:match("^\27[%]P_][^\a\27]+\a") or bytes:match("^\27[%]P_][^\a\27]+\27\\")
end

---@param bytes string which start with an escape
---@param is_final boolean
---@return runtime.Key?
local function decode_escape(bytes, is_final)
  local sequence = sequence_in(bytes)
  if sequence == PASTE_START then
    local stop = bytes:find(PASTE_END, 1, true)
    if not (stop or is_final) then
      return nil
    end
    stop = stop or #bytes + 1
    return {
      name = "paste",
      length = stop + #PASTE_END - 1,
      text = pasted(bytes:sub(#PASTE_START + 1, stop - 1)),
    }
  elseif sequence then
    local key = sequence_key(sequence)
    key.length = #sequence
    return key
  end
  local may_go_on = bytes == "\27" or bytes:find("^\27[%[O][ -?]*$") or bytes:find("^\27[%]P_][^\a\27]*\27?$")
  if may_go_on and not is_final then
    return nil
  elseif bytes:find("^\27[\r\b\127!-~]") then
    local char = bytes:sub(2, 2)
    -- The editor would wait for the rest of a sequence.
    local alone = char ~= "[" and char ~= "O" and "\27" .. char or nil
    return { name = "alt-" .. (CONTROLS[char] or char), length = 2, bytes = alone }
  end
  return { name = "esc", length = 1, bytes = "\27" }
end

---The first key in `bytes`; nothing if more bytes could change the answer, unless these are all.
---@param bytes string
---@param is_final boolean
---@return runtime.Key?
function keys.decode(bytes, is_final)
  local first = bytes:sub(1, 1)
  local run = bytes:match("^[\t\r\n -~\128-\255]*")
  if first == "\27" then
    return decode_escape(bytes, is_final)
  elseif run:find("^\r\n?[^\n]") or #run > FLOOD_BYTES then
    -- Not every terminal marks a paste, but no typist has sent the next line by the time that Enter is read.
    if #run == #bytes and not is_final then
      return nil
    elseif not run:find("[\r\n].") then
      run = run:gsub("\r$", "")
    end
    return { name = "paste", length = #run, text = pasted(run) }
  elseif first:find("%c") then
    local name = CONTROLS[first] or ("ctrl-" .. string.char(first:byte() + 64):lower())
    return { name = name, length = run == "\r\n" and 2 or 1, bytes = first }
  end
  local letter = bytes:match("^[\192-\255][\128-\191]*") or first
  if utf8.len(letter) or is_final or #letter < #bytes then
    return { name = "text", length = #letter, text = utf8.len(letter) and letter or pasted(letter) }
  end
  return nil
end

---How long to wait for the rest of an unfinished key.
---@param bytes string
---@return number
function keys.patience(bytes)
  local chosen = tonumber(settings.values.escape_timeout) or KEY_PATIENCE
  if bytes:sub(1, #PASTE_START) == PASTE_START then
    return math.max(chosen, PASTE_PATIENCE)
  end
  -- A short wait is chosen for a prompt Esc, and must not cut up a paste or a letter.
  return bytes == "\27" and chosen or math.max(chosen, KEY_PATIENCE)
end

return keys
