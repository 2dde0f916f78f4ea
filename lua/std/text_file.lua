-- Reading a file that a person wrote, as UTF-8 with LF, however their editor saved it.

local encoding = require("std.encoding")

local text_file = {}

---Bytes that are not UTF-8 are taken for Windows-1252.
---@param bytes string
---@return string
local function mend_utf8(bytes)
  local parts, start = {}, 1
  while true do
    local _, bad = utf8.len(bytes, start)
    if not bad then
      return table.concat(parts) .. bytes:sub(start)
    end
    table.insert(parts, bytes:sub(start, bad - 1) .. encoding.character(bytes:byte(bad)))
    start = bad + 1
  end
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
  local text = encoding.from_utf16(bytes) or bytes
  if text:find("\0", 1, true) then
    return nil, path .. ": it is not text; save it as UTF-8"
  end
  text = encoding.plain(mend_utf8(text))
  return moonlet.text.clip(text, limit), #text > limit or #bytes == most
end

return text_file
