-- A server's words, made fit for one line of an error message.

local MAX_BYTES = 300

---@param text string
---@return string
return function(text)
  return (moonlet.text.clip(moonlet.text.masked(text), MAX_BYTES):gsub("[%s%c]+", " "))
end
