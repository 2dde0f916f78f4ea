-- Turning a page's bytes into UTF-8, from the encoding that it says it has.

local LABEL = "%s*=%s*[\"']?([%w_:.-]+)"

---@param bytes string
---@param content_type string in lower case
---@return string?, string?
return function(bytes, content_type)
  local head = bytes:sub(1, 2048):lower()
  local label = content_type:match("charset" .. LABEL)
    or head:match("<meta[^>]-charset" .. LABEL)
    or head:match("^<%?xml[^>]-encoding" .. LABEL)
  return moonlet.text.decode(bytes, label)
end
