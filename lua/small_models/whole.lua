-- Telling a block that is a whole file or a whole function from a fragment, which would cost the file its rest.

local Code = require("small_models.code")
local lists = require("std.lists")

---For a file without definitions, the share of its size that a block must have: if it begins and ends alike, if
---not, and if the user asked to remove something. And the share of the file's words.
local SIZE_WITH_ENDS, SIZE_WITHOUT_ENDS, SIZE_WHEN_REMOVING, WORDS = 0.75, 0.95, 0.4, 0.4
local REMOVING = [[(?i:remove|delete|drop|rename|删除|重命名)]]

local whole = {}

---@param text string
---@return string
local function squeezed(text)
  return (text:gsub("%s", ""))
end

---@param prompt string
---@param name? string
---@return boolean whether the user asked to be rid of this definition, or else of anything
local function asks_to_remove(prompt, name)
  local object = name
    and [[\s*(?:(?:the|unused|old|function|method|class) )*`?]] .. name:gsub("%$", "\\$") .. [[\b]]
  return assert(moonlet.regex(REMOVING .. (object or ""))):find(prompt) ~= nil
end

---Whether a definition in the block only quotes the start of the file's, or has dots in place of its body.
---@param file small_models.Code
---@param block small_models.Code
---@param new small_models.Span
---@param prompt string
---@return boolean
function whole.is_abridged(file, block, new, prompt)
  local old = file:counterparts(block, new)[1]
  if not old or old.is_class then
    return false
  end
  local had, given = file:text_of(old), block:text_of(new)
  local function has_dots(text)
    return (text .. "\n"):find("\n[%s#/*-]*%.%.%.[^\n]*%f[\n]") and not text:find("%.%.%.[%a_]")
      or text:find(":%s*%.%.%.$")
  end
  local is_stub = has_dots(given) and not has_dots(had)
    or given:find("^[^\n]*:%s*pass$") and not had:find("pass$")
  local is_start = #squeezed(given) < #squeezed(had)
    and squeezed(had):sub(1, #squeezed(given)) == squeezed(given)
  return (is_stub or is_start and not asks_to_remove(prompt)) and true or false
end

---Whether the block has a function as it would stand alone, and not as the file needs it.
---@param file small_models.Code
---@param old small_models.Span
---@param block small_models.Code
---@param new small_models.Span
---@return boolean
local function stands_alone(file, old, block, new)
  return (new.indent == "") ~= (old.indent == "")
    or file:visibility_of(old) ~= nil and not block:visibility_of(new)
end

---@param code small_models.Code
---@return small_models.Span[] statements at its top and in its classes
local function all_statements(code)
  local statements = code:statements_of(nil)
  for _, span in ipairs(code.spans) do
    lists.extend(statements, span.is_class and code:statements_of(span) or nil)
  end
  return statements
end

---@param file small_models.Code
---@param block small_models.Code
---@param prompt string
---@return boolean
local function has_all_parts(file, block, prompt)
  for _, span in ipairs(file.spans) do
    local new = block:counterparts(file, span)[1]
    if not (new or asks_to_remove(prompt, span.name)) then
      return false
    elseif new and (stands_alone(file, span, block, new) or whole.is_abridged(file, block, new, prompt)) then
      return false
    end
  end
  local in_file, in_block = all_statements(file), all_statements(block)
  local lost = lists.filter(in_file, function(old)
    return not lists.find(in_block, function(new)
      return new.name == old.name
    end)
  end)
  -- One statement may have been rewritten, or removed as asked. The last is more often just left out.
  local is_explained = #lost == 1 and lost[1] ~= in_file[#in_file] and #in_block >= #in_file
    or #lost <= 1 and asks_to_remove(prompt)
  return block.spans[1] ~= nil and (#lost == 0 and #in_block >= #in_file or is_explained)
end

---@param file small_models.Code
---@param block small_models.Code
---@param prompt string
---@return boolean
local function is_alike(file, block, prompt)
  local old, new = table.concat(file.lines, "\n"), table.concat(block.lines, "\n")
  local is_removing = asks_to_remove(prompt)
  if squeezed(old):find(squeezed(new), 1, true) and not is_removing then
    return false
  end
  local words, kept = 0, 0
  for word in old:gmatch("[%w\128-\255]+") do
    words, kept = words + 1, kept + (new:find(word, 1, true) and 1 or 0)
  end
  local function ends_of(text)
    local word = "^%s*(%S[%w_]*)"
    return (text:match(word) or "") .. " " .. (text:gsub("%s+$", ""):match("[^\n]*$"):match(word) or "")
  end
  local size = ends_of(old) ~= ends_of(new) and SIZE_WITHOUT_ENDS
    or is_removing and SIZE_WHEN_REMOVING
    or SIZE_WITH_ENDS
  return #squeezed(new) >= size * #squeezed(old)
    and (kept >= WORDS * words or #file.lines == 1 and #block.lines == 1)
end

---@param file small_models.Code
---@param block small_models.Code
---@param prompt string
---@return string[]? lines nil if the block is not the whole file
function whole.file(file, block, prompt)
  if not (file.spans[1] and has_all_parts or is_alike)(file, block, prompt) then
    return nil
  end
  -- A model leaves out the comments that head a file, such as its licence.
  local count = 0
  if not Code.is_comment(block.lines[1] or "") and (file.spans[1] or file.lines[1]:find("^#!")) then
    while Code.is_comment(file.lines[count + 1] or "") or count > 0 and file.lines[count + 1] == "" do
      count = count + 1
    end
  end
  return lists.extend(lists.slice(file.lines, 1, count), block.lines)
end

return whole
