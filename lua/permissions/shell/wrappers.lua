-- Getting at the command in a list of words.

local wrappers = {}

---@param word shell.Word
---@return string
function wrappers.program(word)
  return word.text:match("^.*/(.*)") or word.text
end

---@param list shell.Word[]
---@param field? "raw"
---@return string
function wrappers.join(list, field)
  local texts = {}
  for index, word in ipairs(list) do
    texts[index] = word[field or "text"]
  end
  return table.concat(texts, " ")
end

---@param list shell.Word[]
---@param first integer
---@return string[] texts from that word on
function wrappers.texts(list, first)
  local texts = {}
  for index = first, #list do
    texts[#texts + 1] = list[index].text
  end
  return texts
end

---@param list shell.Word[]
---@param mark "dynamic"|"glob"
---@return boolean
function wrappers.has(list, mark)
  for _, word in ipairs(list) do
    if word[mark] then
      return true
    end
  end
  return false
end

---Removes the wrappers that change nothing about what a command may do. This is for allowing.
---@param list shell.Word[]
---@return shell.Word[]
function wrappers.strip(list)
  local at = 1
  repeat
    local head = wrappers.join(table.move(list, at, at + 3, 1, {}), "raw")
    local prefix = head:match("^timeout [%d.]+[smh]? ")
      or head:match("^nice %-n %d+ ")
      or head:match("^nice ")
      or head:match("^nohup ")
    at = at + select(2, (prefix or ""):gsub(" ", ""))
  until not prefix
  return table.move(list, at, #list, 1, {})
end

return wrappers
