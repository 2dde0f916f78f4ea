-- Splits the text after a command into words, as a shell would.

---A quote that is never closed, or stands in a word such as "don't", is only a character.
---@param text string
---@param position integer
---@return string part a quoted string's content, or one character, which may have been escaped
---@return integer after
local function part_at(text, position)
  local is_apostrophe = text:find("^%w'", math.max(position - 1, 1))
  local _, quoted, after = text:match("^([\"'])(.-)%1()", position)
  if quoted and not is_apostrophe then
    return quoted, after
  end
  return text:match("^\\?(.)()", position)
end

---@param text string
---@return string[]
return function(text)
  local words = {}
  local position = text:find("%S")
  while position do
    local parts = {}
    while text:find("^%S", position) do
      local part, after = part_at(text, position)
      table.insert(parts, part)
      position = after
    end
    table.insert(words, table.concat(parts))
    position = text:find("%S", position)
  end
  return words
end
