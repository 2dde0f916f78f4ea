-- Calls that a model has written among its words: whether it meant them, or only quoted them.

local lists = require("std.lists")
local read_calls = require("recovery.text_calls")

local MAX_BYTES = 256 * 1024
---Words beside a call that say that it is only shown.
local QUOTING = assert(
  moonlet.regex(
    [[(?i)\b(?:examples?|for instance|e\.g|such as|like (?:this|that|so)|looks? like|syntax|sample|quot\w+|show you|]]
      .. [[you (?:can|may|would|could) (?:write|send|use)|(?:not|never|won['’]t|don['’]t) (?:run|call|use|send))\b|例如|示例]]
  )
)
---Words that leave it open.
local HEDGING = assert(
  moonlet.regex([[(?i)\b(?:would|could|format|form|contains?|says|is now|not|never)\b|n['’]t\b|格式|不]])
)
local INTENDING = assert(
  moonlet.regex(
    [[(?i)\b(?:I['’](?:ll|m going)|I (?:will|need|should|must)|let(?: me|['’]s| us))\b|我来|让我|我将]]
  )
)
local NEARBY_BYTES = 300
---What opens a call in the models' own templates, and what closes it.
local TAGS = {
  { "^<tool_call>", "</tool_call>" },
  { "^<tools>", "</tools>" },
  { "^<function_call>", "</function_call>" },
  { "^<function=", "</function>" },
  { "^<function_calls>", "</function_calls>" },
  { "^<invoke name=", "</invoke>" },
  { "^<minimax:tool_call>", "</minimax:tool_call>" },
  { "^%[TOOL_CALLS%]" },
  { "^<|python_tag|>" },
}

---@class models.Stray
---@field first integer
---@field last integer
---@field calls? { name: string, args: table }[] nil if it can't be read
---@field is_tagged? boolean

---The stretch of text that starts at `first`, if it is code or a call.
---@param text string
---@param first integer
---@return models.Stray?
local function stretch_at(text, first)
  local starts_line = first == 1 or text:byte(first - 1) == 10
  local ticks = text:match("^`+", first)
  local last
  if ticks then
    last = select(2, text:find(ticks, first + #ticks, true))
    last = last or #ticks >= 3 and #text
    local is_fence = last and #ticks >= 3
    return last
        and { first = first, last = last, calls = is_fence and read_calls(text:sub(first, last)) or nil }
      or nil
  end
  for _, tag in ipairs(TAGS) do
    if text:find(tag[1], first) then
      last = tag[2] and select(2, text:find(tag[2], first, true)) or #text
      -- Qwen leaves the opening tag out, and not the closing one.
      local _, stray_end = text:find("^%s*</tool_call>", last + 1)
      local written = text:sub(first, last)
      local is_call = written:find('{%s*"')
        or written:find("<arg")
        or written:find("<parameter")
        or written:find("=.*</")
      return is_call
          and { first = first, last = stray_end or last, calls = read_calls(written), is_tagged = true }
        or nil
    end
  end
  if starts_line and text:find('^{%s*"', first) then
    last = select(2, text:find("}%s*\n%s*\n", first)) or #text
    return { first = first, last = last, calls = read_calls(text:sub(first, last)) }
  end
end

---@param text string
---@return models.Stray[]
local function strays_in(text)
  local found, first = {}, text:find("[`<[{]")
  while first do
    local stretch = stretch_at(text, first)
    found[#found + 1] = stretch and (stretch.calls or stretch.is_tagged) and stretch or nil
    first = text:find("[`<[{]", (stretch and stretch.last or first) + 1)
  end
  return found
end

---@param text string
---@return string
local function last_sentence(text)
  text = text:sub(-NEARBY_BYTES):gsub("%s+$", "")
  return text:sub(text:match("^.*[.!?]%s()") or 1 --[[@as any]]):match("[^\n]*$")
end

---@param text string
---@param stray models.Stray
---@return boolean
local function is_quoted(text, stray)
  local before = text:sub(math.max(stray.first - NEARBY_BYTES, 1), stray.first - 1)
  local after = text:sub(stray.last + 1, stray.last + NEARBY_BYTES)
  local is_in_sentence = after:find("^ *[%l,.)\"']") or before:find("[\"'(]$")
  local is_in_quotation = ("\n" .. before):find("\n>[^\n]*$")
  -- What a colon introduces may begin some lines earlier.
  local introduction = before:find(":%s*$") and before or last_sentence(before)
  return (
    is_in_sentence
    or is_in_quotation
    or QUOTING:find(introduction)
    or QUOTING:find(after:match("^%s*[^\n.]*"))
  ) ~= nil
end

---@class models.Strays
---@field calls? { name: string, args: table }[] to be run; without them the model must be asked again
---@field text string what it said before them
---@field is_tagged? boolean
---@field is_intended? boolean its own words say that it meant to make a call

---@param text string a reply that made no call
---@param find_tool fun(name: string): moonlet.Tool?
---@return models.Strays? strays nil if the reply is an answer
return function(text, find_tool)
  local strays = lists.filter(#text <= MAX_BYTES and strays_in(text) or {}, function(stray)
    -- Outside tags, JSON that names no tool is data.
    return stray.is_tagged or find_tool(stray.calls[1].name)
  end)
  local quoted = lists.find(strays, function(stray)
    return is_quoted(text, stray)
  end)
  if quoted or not strays[1] then
    return nil
  end
  local said = text:sub(1, strays[1].first - 1):gsub("%s+$", "")
  local found = { text = said, is_tagged = strays[1].is_tagged }
  local sentence = last_sentence(said)
  found.is_intended = not HEDGING:find(sentence) and (found.is_tagged or INTENDING:find(sentence) ~= nil)
  local calls = {}
  for index, stray in ipairs(strays) do
    local gap = text:sub(stray.last + 1, strays[index + 1] and strays[index + 1].first - 1 or #text)
    if gap:find("%S") or not stray.calls then
      return found
    end
    for _, call in ipairs(stray.calls) do
      local tool = find_tool(call.name)
      -- After a sentence it may yet be an example, and so it changes nothing unless it is plainly meant.
      if not (tool and (said == "" or tool.readonly or found.is_intended)) then
        return found
      end
      table.insert(calls, { name = tool.name, args = call.args })
    end
  end
  found.calls = calls
  return found
end
