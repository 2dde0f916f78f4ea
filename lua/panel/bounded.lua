-- A text as the page may have it: masked, and of bounded size.

---Masking comes first, or half a secret could be left.
---@param text string
---@param limit integer
---@return string
return function(text, limit)
  text = moonlet.text.masked(text)
  if #text <= limit then
    return text
  end
  return ("%s\n[%d more bytes are not shown.]"):format(moonlet.text.clip(text, limit), #text - limit)
end
