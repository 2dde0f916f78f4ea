-- What a prompt asks for, going by the first words of its sentences.

local lists = require("std.lists")

local ASKING = lists.set([[
  what whats why how where when which who whose is are does did was were should explain describe tell show list walk
  summarize summarise review compare read find look suggest give say count analyze analyse outline hi hello hey thanks
]])
local RUNNING = lists.set("run execute start stop install commit push pull build compile call search git")
local CHANGING = lists.set([[
  fix add implement change make write create rename remove delete update refactor replace correct repair rewrite edit
  modify convert handle extend simplify complete finish solve set move insert append improve document translate
]])
---After a question, "add" or "update" may well begin something other than an order.
local MENDING = lists.set("fix repair implement")
local COURTESIES =
  lists.set("please now then also and so ok okay can could would will you i want need to just lets help me")

---@param pattern string
---@return moonlet.Regex
local function regex(pattern)
  return assert(moonlet.regex("(?i)" .. pattern))
end

local HANDS_OFF = regex(
  [[\b(?:do not|don['’]t|without) (?:change|edit|modify|touch|fix)\w*(?: (?:anything|any files?|it|the files?)\b|.*\b(?:just|only) (?:explain|tell|show|say))]]
)
local ABOUT_WORDS = regex(
  [[^\W*(?:please )?(?:write|make|create) (?:me )?an? (?:\w+ )?(?:summary|description|explanation|review|overview|message|plan)\b]]
)
local LOOSE_CODE = regex([[^\W*(?:please )?write (?:me )?an? (?:\w+ )?(?:function|regex|query|one-liner)\b]])
---No block can do these.
local ABOUT_A_FILE = regex([[\b(?:delete|remove|move|rename|copy) (?:the )?(?:files? )?\S+\.\w+\b]])
local FAULT = regex(
  [[\b(?:bugs?|buggy|wrong\w*|incorrect\w*|broken|fails?|failing|crash\w*|instead of|should|must|doesn['’]t|does not)\b]]
)
local NEARBY = regex(
  [[\b(?:here|this|these|my|our|we|the (?:project|code|tests?)|repo\w*|files?|folders?|director\w+|branch|commits?|defined)\b|\w\.\w|项目|文件|这]]
)
local CHINESE_QUESTION = regex("？|什么|怎么|如何|解释|说明|介绍|总结|吗|啥")
local CHINESE_CHANGE = regex("修复|修改|修正|实现|添加|增加|重构|创建|改成|改为")

---@alias small_models.Intent "change"|"question"|"other"

local intent = {}

---@param clause string
---@return string? word the first that says anything
local function first_word(clause)
  for word in clause:lower():gsub("'", ""):gmatch("%S+") do
    word = word:match("^%p*(.-)%p*$")
    if not COURTESIES[word] then
      return word
    end
  end
end

---@param sentence string
---@param is_asked boolean it ends with a question mark
---@param found table<string, boolean?> gets "change", "run" and "question"
local function read_sentence(sentence, is_asked, found)
  local first = first_word(sentence) or ""
  -- "Find the bug and fix it" asks for a change; "How do I find and fix it?" does not.
  if ASKING[first] and (is_asked or sentence:lower():find("%f[%a]how%f[%A]")) then
    found.question = true
    return
  end
  for clause in (sentence:gsub(" and ", ","):gsub(" then ", ","):gsub(": ", ",")):gmatch("[^,]+") do
    local word = first_word(clause) or ""
    found.change = found.change or (found.question and MENDING or CHANGING)[word]
    found.run = found.run or RUNNING[word]
    found.question = found.question or ASKING[word]
  end
  found.question = found.question or is_asked
end

---@param prompt string
---@return string paragraph the rest may be piped in
function intent.first_paragraph(prompt)
  return prompt:match("^%s*(.-)\n%s*\n") or prompt
end

---@param prompt string
---@return boolean
function intent.forbids_changes(prompt)
  return HANDS_OFF:find(intent.first_paragraph(prompt)) ~= nil
end

---Whether a question needs a look around, unlike "What is a closure?".
---@param prompt string
---@return boolean
function intent.is_about_the_project(prompt)
  return intent.first_paragraph(prompt) == prompt and NEARBY:find(prompt) ~= nil
end

---@param prompt string
---@return small_models.Intent
function intent.of(prompt)
  local paragraph, found = intent.first_paragraph(prompt), {}
  for sentence, mark in (paragraph:gsub("[.!?]%f[%s\0]", "\n%0") .. "\n"):gmatch("([^\n]+)\n(%??)") do
    read_sentence(sentence, mark == "?", found)
  end
  local is_for_no_file = LOOSE_CODE:find(paragraph) and not NEARBY:find(paragraph)
  if intent.forbids_changes(prompt) or ABOUT_WORDS:find(paragraph) or is_for_no_file then
    return "question"
  elseif found.run or ABOUT_A_FILE:find(paragraph) then
    return "other"
  elseif found.change then
    return "change"
  elseif found.question or CHINESE_QUESTION:find(paragraph) then
    return "question"
  end
  -- To report a fault is to ask for its mending.
  return (FAULT:find(paragraph) or CHINESE_CHANGE:find(paragraph)) and "change" or "other"
end

return intent
