-- What files and pages most often have in place of UTF-8 with LF.

---What Windows-1252 has from 0x80 to 0x9F. The rest of it is Latin-1.
local WINDOWS =
  { utf8.codepoint("€ ‚ƒ„…†‡ˆ‰Š‹Œ Ž  ‘’“”•–—˜™š›œ žŸ", 1, -1) }
local UTF16_UNITS = { ["\xFF\xFE"] = "<I2", ["\xFE\xFF"] = ">I2" }
local REPLACEMENT = utf8.char(0xFFFD)

local encoding = {}

---@param code integer a code point, or a byte of Windows-1252
---@return string
function encoding.character(code)
  local is_surrogate = code >= 0xD800 and code <= 0xDFFF
  if code <= 0 or code > 0x10FFFF or is_surrogate then
    return REPLACEMENT
  end
  return utf8.char(WINDOWS[code - 0x7F] or code)
end

---@param bytes string
---@return string? text nil unless they begin with UTF-16's byte order mark
function encoding.from_utf16(bytes)
  local format = UTF16_UNITS[bytes:sub(1, 2)]
  if not format then
    return nil
  end
  local high_surrogate
  local text = bytes:sub(3, #bytes // 2 * 2):gsub("..", function(pair)
    local unit = format:unpack(pair)
    local high = high_surrogate
    high_surrogate = nil
    if unit < 0xD800 or unit > 0xDFFF then
      return utf8.char(unit)
    elseif unit < 0xDC00 then
      high_surrogate = unit
      return ""
    elseif high then
      return utf8.char(0x10000 + ((high & 0x3FF) << 10) + (unit & 0x3FF))
    end
    return REPLACEMENT
  end)
  return text
end

---@param text string
---@return string text with no byte order mark, and LF for every line end
function encoding.plain(text)
  if text:find("^\xEF\xBB\xBF") then
    text = text:sub(4)
  end
  -- Hundreds of skills may be read at every start, and `gsub` is far slower than a plain search.
  if text:find("\r", 1, true) then
    text = text:gsub("\r\n?", "\n")
  end
  return text
end

return encoding
