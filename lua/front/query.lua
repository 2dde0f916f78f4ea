-- Names and values, as in a URL's query or a posted form.

local url = require("front.url")

local query = {}

---@param text string
---@return string
local function unescape(text)
  return moonlet.text.from_percent((text:gsub("%+", " ")))
end

---@param text string
---@return table<string, string>
function query.decode(text)
  local fields = {}
  for field in text:gmatch("[^&]+") do
    local name, value = field:match("^([^=]*)=?(.*)$")
    fields[unescape(name)] = unescape(value)
  end
  return fields
end

---@param fields table<string, string?>
---@return string
function query.encode(fields)
  local parts = {}
  for name, value in pairs(fields) do
    parts[#parts + 1] = name .. "=" .. url.escape(value)
  end
  table.sort(parts)
  return table.concat(parts, "&")
end

return query
