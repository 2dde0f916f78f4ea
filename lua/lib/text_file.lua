-- Reading a file that a person wrote, as UTF-8 with LF, however their editor saved it.

---Windows-1252's bytes from 0x80 to 0x9F. The rest of it is Latin-1.
local WINDOWS = "€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ"

local text_file = {}

---@param bytes string
---@param format string for one unit
---@return string
local function from_utf16(bytes, format)
  local high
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

---@param bytes string
---@return string
local function mend_utf8(bytes)
  local parts, start = {}, 1
  repeat
    local _, bad = utf8.len(bytes, start)
    parts[#parts + 1] = bytes:sub(start, (bad or 0) - 1)
    if bad then
      local byte = bytes:byte(bad)
      local code = byte < 0xA0 and utf8.codepoint(WINDOWS, utf8.offset(WINDOWS, byte - 0x7F)) or byte
      parts[#parts + 1], start = utf8.char(code), bad + 1
    end
  until not bad
  return table.concat(parts)
end

---@param path string
---@param limit integer bytes of text
---@return string? text
---@return string|boolean why_or_was_cut
function text_file.read(path, limit)
  -- Twice the limit, since UTF-16 and CRLF shrink.
  local most = 2 * limit + 8
  local bytes, why = moonlet.fs.read(path, { limit = most })
  if not bytes then
    return nil, why --[[@as string]]
  end
  local utf16 = ({ ["\xFF\xFE"] = "<I2", ["\xFE\xFF"] = ">I2" })[bytes:sub(1, 2)]
  local text = utf16 and from_utf16(bytes, utf16) or bytes:gsub("^\xEF\xBB\xBF", "")
  if text:find("\0", 1, true) then
    return nil, path .. ": it is not text; save it as UTF-8"
  end
  text = mend_utf8(text):gsub("\r\n?", "\n")
  return moonlet.text.clip(text, limit), #text > limit or #bytes == most
end

return text_file
