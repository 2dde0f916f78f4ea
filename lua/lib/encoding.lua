-- What files and pages most often have in place of UTF-8 with LF.

---What Windows-1252 has from 0x80 to 0x9F. The rest of it is Latin-1.
local WINDOWS =
  { utf8.codepoint("€ ‚ƒ„…†‡ˆ‰Š‹Œ Ž  ‘’“”•–—˜™š›œ žŸ", 1, -1) }
local UTF16_UNITS = { ["\xFF\xFE"] = "<I2", ["\xFE\xFF"] = ">I2" }

local encoding = {}

---@param code integer a code point, or a byte of Windows-1252
---@return string
function encoding.character(code)
  local is_valid = code > 0 and code <= 0x10FFFF and (code < 0xD800 or code > 0xDFFF)
  return utf8.char(is_valid and (WINDOWS[code - 0x7F] or code) or 0xFFFD)
end

---@param bytes string
---@return string? text nil unless they begin with UTF-16's byte order mark
function encoding.from_utf16(bytes)
  local format, high = UTF16_UNITS[bytes:sub(1, 2)], nil
  if not format then
    return nil
  end
  return (
    bytes:sub(3, #bytes // 2 * 2):gsub("..", function(pair)
      local unit, previous = format:unpack(pair), high
      high = unit >> 10 == 0x36 and unit or nil
      if unit >> 10 == 0x37 then
        return utf8.char(previous and 0x10000 + ((previous & 0x3FF) << 10) + (unit & 0x3FF) or 0xFFFD)
      end
      return high and "" or utf8.char(unit)
    end)
  )
end

---@param text string
---@return string text with no byte order mark, and LF for every line end
function encoding.plain(text)
  text = text:find("^\xEF\xBB\xBF") and text:sub(4) or text
  -- Hundreds of skills may be read at every start, and `gsub` is far slower than a plain search.
  return text:find("\r", 1, true) and text:gsub("\r\n?", "\n") or text
end

return encoding
