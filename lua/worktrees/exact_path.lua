-- An absolute path in JSON, which holds only UTF-8. Any other is written as "base64:" and its bytes.

local exact_path = {}

---@param path string
---@return string
function exact_path.encode(path)
  return utf8.len(path) and path or "base64:" .. moonlet.text.base64(path)
end

---@param text string
---@return string
function exact_path.decode(text)
  return text:find("^base64:") and moonlet.text.from_base64(text:match(":(.*)")) or text
end

return exact_path
