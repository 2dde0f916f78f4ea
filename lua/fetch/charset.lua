-- Turning a page's bytes into UTF-8.

local encoding = require("std.encoding")

local MAX_CONVERTED = 16 * 1024 * 1024
---Browsers read Latin-1 as Windows-1252.
local WESTERN = { ["iso-8859-1"] = true, latin1 = true, ["windows-1252"] = true }

---@param bytes string
---@param content_type string
---@return string? name
local function declared(bytes, content_type)
  if bytes:find("^\xEF\xBB\xBF") then
    return "utf-8"
  end
  local head = bytes:sub(1, 2048):lower()
  local label = "%s*=%s*[\"']?([%w_:.-]+)"
  return content_type:match("charset" .. label)
    or head:match("<meta[^>]-charset" .. label)
    or head:match("^<%?xml[^>]-encoding" .. label)
end

---@param bytes string
---@param content_type string in lower case
---@return string?, string?
return function(bytes, content_type)
  local wide = encoding.from_utf16(bytes)
  if wide then
    return wide
  end
  local name = declared(bytes, content_type)
  if not name or name == "us-ascii" then
    -- A download that was cut may end inside a character.
    local _, first_bad = utf8.len(bytes)
    name = first_bad and bytes:find("[^\x80-\xBF]", first_bad + 1) and "latin1" or "utf-8"
  end
  if name:find("^utf%-?8$") then
    -- Nothing is cut: this mends bytes that are not UTF-8, each of which may grow to three.
    return moonlet.text.clip(bytes:gsub("^\xEF\xBB\xBF", ""), 3 * #bytes)
  elseif WESTERN[name] then
    return (bytes:gsub("[\x80-\xFF]", function(byte)
      return encoding.character(byte:byte())
    end))
  end
  local argv = { "iconv", "-c", "-f", name == "gb2312" and "gbk" or name, "-t", "utf-8" }
  local finished =
    require("std.child").run({ argv = argv, input = bytes, stderr = "null", limit = MAX_CONVERTED })
  if not finished or (finished.output == "" and bytes ~= "") then
    return nil, ("it is in %s, and no iconv that knows this encoding is installed"):format(name)
  end
  return finished.output
end
