-- Turning a page's bytes into UTF-8.

local MAX_CONVERTED = 16 * 1024 * 1024
---What Windows-1252 has from 0x80 on. Browsers read Latin-1 and ASCII as this too.
local WINDOWS =
  { utf8.codepoint("€ ‚ƒ„…†‡ˆ‰Š‹Œ Ž  ‘’“”•–—˜™š›œ žŸ", 1, -1) }
local WESTERN = { ["iso-8859-1"] = true, latin1 = true, ["windows-1252"] = true }

local charset = {}

---@param code integer
---@return string
function charset.character(code)
  local is_valid = code > 0 and code <= 0x10FFFF and (code < 0xD800 or code > 0xDFFF)
  return utf8.char(is_valid and (WINDOWS[code - 0x7F] or code) or 0xFFFD)
end

---@param bytes string
---@param content_type string
---@return string? name
local function declared(bytes, content_type)
  local head, label = bytes:sub(1, 2048):lower(), "%s*=%s*[\"']?([%w_:.-]+)"
  return bytes:find("^\xEF\xBB\xBF") and "utf-8"
    or (bytes:find("^\xFF\xFE") or bytes:find("^\xFE\xFF")) and "utf-16"
    or content_type:match("charset" .. label)
    or head:match("<meta[^>]-charset" .. label)
    or head:match("^<%?xml[^>]-encoding" .. label)
end

---@param bytes string
---@param content_type string in lower case
---@return string?, string?
function charset.decode(bytes, content_type)
  local name = declared(bytes, content_type)
  if not name or name == "us-ascii" then
    -- A download that was cut may end inside a character.
    local _, first_bad = utf8.len(bytes)
    name = first_bad and bytes:find("[^\x80-\xBF]", first_bad + 1) and "latin1" or "utf-8"
  end
  if name:find("^utf%-?8$") then
    return moonlet.text.clip(bytes:gsub("^\xEF\xBB\xBF", ""), 3 * #bytes)
  elseif WESTERN[name] then
    return (bytes:gsub("[\x80-\xFF]", function(byte)
      return charset.character(byte:byte())
    end))
  end
  local argv = { "iconv", "-c", "-f", name == "gb2312" and "gbk" or name, "-t", "utf-8" }
  local finished =
    require("child").run({ argv = argv, input = bytes, stderr = "null", limit = MAX_CONVERTED })
  if not finished or (finished.output == "" and bytes ~= "") then
    return nil, ("it is in %s, and no iconv that knows this encoding is installed"):format(name)
  end
  return finished.output
end

return charset
