-- Names for the bytes that a keyboard sends.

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
  A = "up", B = "down", C = "right", D = "left", F = "end", H = "home", Z = "shift-tab", M = "enter",
  P = "f1", Q = "f2", R = "f3", S = "f4",
  "home", "insert", "delete", "end", "page-up", "page-down", "home", "end",
  [11] = "f1", [12] = "f2", [13] = "f3", [14] = "f4", [15] = "f5", [17] = "f6",
  [18] = "f7", [19] = "f8", [20] = "f9", [21] = "f10", [23] = "f11", [24] = "f12",
}

local keys = {}

---@param text string
---@return string
local function with_newlines(text)
  return (text:gsub("\r\n?", "\n"))
end

---@param parameters string
---@param final string
---@return string
local function name_sequence(parameters, final)
  local name = SEQUENCES[final]
  if final == "~" then
    name = SEQUENCES[tonumber(parameters:match("^%d+") or "")]
  end
  if not name then
    return "unknown"
  end
  local held = (math.tointeger(tonumber(parameters:match(";(%d+)") or "")) or 1) - 1
  if held & SHIFT > 0 then
    name = "shift-" .. name
  end
  if held & ALT > 0 then
    name = "alt-" .. name
  end
  if held & CTRL > 0 then
    name = "ctrl-" .. name
  end
  return name
end

---@param bytes string which start with an escape
---@param is_final boolean
---@return string? name
---@return integer? length
---@return string? text
local function decode_escape(bytes, is_final)
  if bytes:sub(1, #PASTE_START) == PASTE_START then
    local stop = bytes:find(PASTE_END, 1, true)
    if not (stop or is_final) then
      return nil
    end
    stop = stop or #bytes + 1
    return "paste", stop + #PASTE_END - 1, with_newlines(bytes:sub(#PASTE_START + 1, stop - 1))
  end
  local parameters, final, after = bytes:match("^\27[%[O]([0-?]*)([@-~])()")
  if final then
    return name_sequence(parameters, final), after - 1
  elseif not is_final and (bytes == "\27" or bytes:find("^\27[%[O][0-?]*$")) then
    return nil
  elseif bytes:find("^\27[\r\b\127!-~]") then
    return "alt-" .. (CONTROLS[bytes:sub(2, 2)] or bytes:sub(2, 2)), 2
  end
  return "esc", 1
end

---The first key in `bytes`; nothing if more bytes could change the answer, unless these are all.
---@param bytes string
---@param is_final boolean
---@return string? name
---@return integer? length
---@return string? text of a "text" or a "paste"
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
    return "paste", #run, with_newlines(run)
  elseif first:find("%c") then
    local name = CONTROLS[first] or ("ctrl-" .. string.char(first:byte() + 64):lower())
    return name, run == "\r\n" and 2 or 1
  end
  local letter = bytes:match("^.[\128-\191]*")
  if utf8.len(letter) then
    return "text", #letter, letter
  elseif is_final or #letter < #bytes then
    return "unknown", #letter
  end
  return nil
end

---How long to wait for the rest of an unfinished key.
---@param bytes string
---@return number
function keys.patience(bytes)
  return bytes:sub(1, #PASTE_START) == PASTE_START and PASTE_PATIENCE or KEY_PATIENCE
end

return keys
