-- The stateless revision repeats parts of a request in HTTP headers, for gateways to route by.

local rpc = require("std.rpc")

local TAG = "x-mcp-header"
local TAGGABLE = { string = true, integer = true, boolean = true }

local headers = {}

---@param value string|number|boolean
---@return string
function headers.encode(value)
  local text = tostring(value)
  if text:find("[^ -~]") or text:find("^ ") or text:find(" $") or text:find("^=%?base64%?.*%?=$") then
    return "=?base64?" .. moonlet.text.base64(text) .. "?="
  end
  return text
end

---The headers that a tool's schema asks for.
---@param schema table
---@param args table
---@param found? table<string, string|false>
---@return table<string, string|false>? by_name false where the argument is absent; nil if a tag is not valid
function headers.of_arguments(schema, args, found)
  found = found or {}
  for name, property in pairs(rpc.table(schema.properties)) do
    local tag, value = rpc.table(property)[TAG], args[name]
    if tag ~= nil then
      local header = rpc.string(tag) and tag:find("^[%w!#$%%&'*+.^_`|~-]+$") and "mcp-param-" .. tag:lower()
      if not (header and TAGGABLE[property.type]) or found[header] ~= nil then
        return nil
      end
      found[header] = value ~= nil and value ~= moonlet.json.null and headers.encode(value)
    elseif not headers.of_arguments(rpc.table(property), rpc.table(value), found) then
      return nil
    end
  end
  return found
end

return headers
