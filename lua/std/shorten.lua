-- Cutting text to a size, never inside a character. `moonlet.text.clip` keeps the start.

local shorten = {}

---@param text string
---@param bytes integer
---@return string
function shorten.to_end(text, bytes)
  if #text <= bytes then
    return text
  end
  return (text:sub(#text - bytes + 1):gsub("^[\x80-\xBF]+", ""))
end

---@param text string
---@param bytes integer
---@return string
function shorten.to_both_ends(text, bytes)
  if #text <= bytes then
    return text
  end
  return moonlet.text.clip(text, bytes // 2) .. " [...] " .. shorten.to_end(text, bytes // 2)
end

return shorten
