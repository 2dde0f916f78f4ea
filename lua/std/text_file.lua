-- Reading a file that a person wrote, as UTF-8 with LF, however their editor saved it.

local encoding = require("std.encoding")
local once = require("std.once")

local DEFAULT_LIMIT = 1024 * 1024
local UNREADABLE = "\u{FFFD}"

local text_file = {}

---@param path string
---@param limit? integer bytes of text
---@return string? text
---@return string|boolean why_or_was_cut
function text_file.read(path, limit)
  limit = limit or DEFAULT_LIMIT
  -- Twice the limit, since UTF-16 and CRLF shrink.
  local most = 2 * limit + 8
  local bytes, why = moonlet.fs.read(path, { limit = most })
  if not bytes then
    return nil, why --[[@as string]]
  end
  local text = encoding.plain(encoding.of_file(bytes, #bytes == most))
  if text:find("\0", 1, true) then
    return nil, path .. ": it is not text; save it as UTF-8"
  end
  local kept = moonlet.text.clip(text, limit)
  if kept:find(UNREADABLE, 1, true) and not bytes:find(UNREADABLE, 1, true) then
    local warning = "%s is not %s, so some of its characters read as %s; save it as UTF-8, "
      .. "or name its encoding with the setting `encoding`"
    once.warn(warning:format(path, moonlet.settings.encoding or "UTF-8", UNREADABLE))
  end
  return kept, #text > limit or #bytes == most
end

return text_file
