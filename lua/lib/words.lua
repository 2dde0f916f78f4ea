-- Splits the text after a command into words, as a shell would.

---A quote that is never closed, or stands in a word such as "don't", is only a character.
---@param text string
---@return string[]
return function(text)
  local words, position = {}, text:find("%S")
  while position do
    local parts = {}
    while text:find("^%S", position) do
      local opens = not text:find("^%w'", math.max(position - 1, 1))
      local _, stop, _, part = text:find(opens and "^([\"'])(.-)%1" or '^(")(.-)%1', position)
      if not stop then
        _, stop, part = text:find("^\\?(.)", position)
      end
      parts[#parts + 1], position = part, stop + 1
    end
    words[#words + 1], position = table.concat(parts), text:find("%S", position)
  end
  return words
end
