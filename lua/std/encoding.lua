-- What files and pages most often have in place of UTF-8 with LF.

local encoding = {}

---@param code integer a code point, or a byte of Windows-1252
---@return string
function encoding.character(code)
  local is_surrogate = code >= 0xD800 and code <= 0xDFFF
  if code <= 0 or code > 0x10FFFF or is_surrogate then
    return "\u{FFFD}"
  end
  return code < 256 and moonlet.text.decode(string.char(code), "windows-1252") or utf8.char(code)
end

---@param bytes string
---@return string? text nil unless they begin with UTF-16's byte order mark
function encoding.from_utf16(bytes)
  return (bytes:find("^\xFF\xFE") or bytes:find("^\xFE\xFF")) and moonlet.text.decode(bytes)
end

---The text of a file as the tools see it: a byte order mark decides, then valid UTF-8, then the setting `encoding`.
---@param bytes string
---@param is_cut? boolean whether they are only the file's start, and so may end within a character
---@return string text the same bytes, if they are not UTF-8 and no encoding is named
function encoding.of_file(bytes, is_cut)
  local label = moonlet.settings.encoding
  local fault = label and select(2, utf8.len(bytes))
  local is_foreign = fault and not (is_cut and bytes:find("^[\xC2-\xF4][\x80-\xBF]?[\x80-\xBF]?$", fault))
  return is_foreign and assert(moonlet.text.decode(bytes, label)) or encoding.from_utf16(bytes) or bytes
end

---@param bytes string
---@return string text in UTF-8, with no byte order mark, and LF for every line end
function encoding.plain(bytes)
  local text = assert(moonlet.text.decode(bytes))
  -- Hundreds of skills may be read at every start, and `gsub` is far slower than a plain search.
  if text:find("\r", 1, true) then
    text = text:gsub("\r\n?", "\n")
  end
  return text
end

return encoding
