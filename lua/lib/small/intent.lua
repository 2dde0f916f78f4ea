-- What a prompt asks for, going by the first words of its sentences.

local lists = require("lists")

local ASKING = lists.set([[
  what whats why how where when which who whose is are does did was were should explain describe tell show list
  summarize summarise review compare read find look suggest give say count analyze analyse outline hi hello thanks
]])
local RUNNING = lists.set("run execute start stop install commit push pull build compile call search git")
local CHANGING = lists.set([[
  fix add implement change make write create rename remove delete update refactor replace correct repair rewrite edit
  modify convert handle extend simplify complete finish solve set move insert append improve document translate
]])
local COURTESIES =
  lists.set("please now then also and so ok okay can could would will you i want need to just lets")
local CHINESE_QUESTION =
  { "？", "什么", "怎么", "如何", "解释", "说明", "介绍", "总结", "吗" }
local HANDS_OFF = assert(
  moonlet.regex(
    [[(?i)\b(?:do not|don't|without) (?:change|edit|modify|touch)\w* (?:anything|any files?|it|the files?)\b]]
  )
)
---No block can do these.
local ABOUT_A_FILE =
  assert(moonlet.regex([[(?i)\b(?:delete|remove|move|rename|copy) (?:the )?(?:files? )?\S+\.\w+\b]]))

---@alias small.Intent "change"|"question"|"run"

---@param clause string
---@return small.Intent?
local function of_clause(clause)
  for word in clause:lower():gsub("'", ""):gmatch("%S+") do
    word = word:match("^%p*(.-)%p*$")
    if not COURTESIES[word] then
      return CHANGING[word] and "change" or RUNNING[word] and "run" or ASKING[word] and "question" or nil
    end
  end
end

---@param text string
---@param words string[]
---@return boolean
local function has_any(text, words)
  return lists.filter(words, function(word)
    return text:find(word, 1, true)
  end)[1] ~= nil
end

---@param paragraph string
---@return table<small.Intent, true?>
local function intents_in(paragraph)
  local found = {}
  for sentence, mark in (paragraph:gsub("[.!?:]%f[%s\0]", "\n%0") .. "\n"):gmatch("([^\n]+)\n(%??)") do
    sentence = sentence:gsub("^[.!?:]", "")
    local intent = of_clause(sentence) or mark == "?" and "question" or nil
    -- "Find the bug and fix it" asks for a change; "How do I find and fix it?" does not.
    local is_order = intent ~= "question" or not (mark == "?" or sentence:lower():find("%f[%a]how%f[%A]"))
    for _, joint in ipairs(is_order and { " and ()", ", ()", " then ()" } or {}) do
      for start in sentence:gmatch(joint) do
        local later = of_clause(sentence:sub(start --[[@as integer]]))
        if later and later ~= "question" then
          found[later] = true
        end
      end
    end
    if intent then
      found[intent] = true
    end
  end
  return found
end

---A statement, such as "the total is wrong", reports a fault, and so asks for a change.
---@param prompt string only its first paragraph counts, since the rest may be piped in
---@return small.Intent
return function(prompt)
  local paragraph = prompt:match("^%s*(.-)\n%s*\n") or prompt
  if HANDS_OFF:find(paragraph) then
    return "question"
  end
  local found = intents_in(paragraph)
  if found.run or ABOUT_A_FILE:find(paragraph) then
    return "run"
  elseif found.change then
    return "change"
  end
  local is_question = found.question or has_any(paragraph, CHINESE_QUESTION)
  return is_question and "question" or "change"
end
