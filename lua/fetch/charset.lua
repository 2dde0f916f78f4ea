-- Finding the encoding that a page says it has.

local LABEL = "%s*=%s*[\"']?([%w_:.-]+)"

---@param bytes string
---@param content_type string in lower case
---@return string? label
return function(bytes, content_type)
  local head = bytes:sub(1, 2048):lower()
  return content_type:match("charset" .. LABEL)
    or head:match("<meta[^>]-charset" .. LABEL)
    or head:match("^<%?xml[^>]-encoding" .. LABEL)
end
