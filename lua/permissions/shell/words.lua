-- The words of a shell line: quotes, expansions and substitutions.

---@class shell.Word
---@field text string without its quotes; an expansion stays as it was written
---@field raw string
---@field dynamic? boolean only the shell knows its value
---@field glob? boolean
---@field home? boolean its leading ~ is the home folder

---@class shell.Reader
---@field text string
---@field at integer
---@field takes_sums? boolean
---@field is_for_other_shell? boolean
---@field substitute fun(reader: shell.Reader, source?: string) reads commands: those of `source`, or up to ")"

---`${x}`, `${#x}`, `${x:-a}`, `${x%a}` and the like. Other forms can assign, or do arithmetic, which runs code.
local PLAIN_BRACES = { "^%${#?[%w_]+}", "^%${[%w_]+:?[-+][%w_./: -]*}", "^%${[%w_]+[#%%/][%w_./*#%%-]*}" }

local words = {}

---@param what string
function words.give_up(what)
  error({ what = what })
end

---For syntax in which another shell would find other commands, as dash does in `[[ a || rm b ]]`.
---@param reader shell.Reader
---@param syntax string
function words.need_bash(reader, syntax)
  if reader.is_for_other_shell or require("project.api").other_shell() then
    words.give_up(('"%s" in another shell than bash'):format(syntax))
  end
end

---@param condition any
---@param what string the obstacle, if the condition does not hold
---@return any condition
local function expect(condition, what)
  return condition or words.give_up(what)
end
words.expect = expect

---Moves past `pattern`, which starts with ^, if that comes next.
---@param reader shell.Reader
---@param pattern string
---@return string?
local function take(reader, pattern)
  local first, last = reader.text:find(pattern, reader.at)
  if first then
    reader.at = last + 1
    return reader.text:sub(first, last)
  end
end
words.take = take

---Reads what starts with $ or a backquote.
---@param reader shell.Reader
---@param word shell.Word
---@return string written
local function expansion(reader, word)
  local start = reader.at
  local backquoted = take(reader, "^`[^`\\]*`")
  if backquoted then
    reader:substitute(backquoted:sub(2, -2))
  elseif reader.text:find("^%$%(%(", start) then
    expect(
      take(reader, reader.takes_sums and "^%$%(%([%w_$%s+*/%%-]*%)%)" or "^%$%(%([%d%s+*/%%-]*%)%)"),
      "arithmetic"
    )
  elseif take(reader, "^%$%(") then
    reader:substitute()
  elseif reader.text:find("^%${", start) then
    expect(
      take(reader, PLAIN_BRACES[1]) or take(reader, PLAIN_BRACES[2]) or take(reader, PLAIN_BRACES[3]),
      "a complex ${...}"
    )
  elseif
    reader.text:find("^`", start)
    or reader.text:find("^%$%[", start)
    or reader.text:find("^%$\\\n", start)
  then
    words.give_up("an unusual substitution")
  elseif not (take(reader, "^%$[%w_]+") or take(reader, "^%$[@*#?$!-]")) then
    return take(reader, "^%$") --[[@as string]]
  end
  word.dynamic = true
  return reader.text:sub(start, reader.at - 1)
end

---Reads text in which only $, ` and \ are special: to the closing quote, or for a here-document to its end.
---@param reader shell.Reader
---@param word shell.Word
---@param quote string
---@return string
function words.interpolated(reader, word, quote)
  local pieces = {}
  while reader.at <= #reader.text do
    if quote ~= "" and take(reader, "^" .. quote) then
      return table.concat(pieces)
    end
    local escape = take(reader, '^\\[$`"\\\n]')
    pieces[#pieces + 1] = escape and escape:match("^\\([^\n]?)")
      or take(reader, "^[^$`\\" .. quote .. "]+")
      or take(reader, "^\\")
      or expansion(reader, word)
  end
  expect(quote == "", "an open quote")
  return table.concat(pieces)
end

---@param reader shell.Reader
---@param word shell.Word
---@return string? piece nil at the word's end
local function quoted_or_expanded(reader, word)
  local text, start = reader.text, reader.at
  if take(reader, "^'[^']*'") then
    return text:sub(start + 1, reader.at - 2)
  elseif take(reader, '^"') then
    return words.interpolated(reader, word, '"')
  elseif take(reader, "^\\[^\n]") then
    return text:sub(start + 1, start + 1)
  elseif take(reader, "^%$'") then
    words.need_bash(reader, "$'")
    while take(reader, "^[^'\\]+") or take(reader, "^\\.") do
      word.dynamic = true
    end
    expect(take(reader, "^'"), "an open quote")
    return text:sub(start + 2, reader.at - 2)
  elseif take(reader, "^[<>]%(") then
    reader:substitute()
    word.dynamic = true
    return text:sub(start, reader.at - 1)
  elseif text:find("^'", start) or text:find('^%$"', start) then
    words.give_up("an open or translated quote")
  elseif text:find("^\\", start) and not text:find("^\\\n[ \t]", start) then
    words.give_up("a word that goes on in the next line")
  end
  return text:find("^[$`]", start) and expansion(reader, word) or nil
end

---@param reader shell.Reader
---@return shell.Word? word nil if an operator or the end comes next
function words.read(reader)
  local start, word, pieces, bare = reader.at, { text = "", raw = "" }, {}, {}
  repeat
    local plain = take(reader, "^[^ \t\n;&|()<>'\"\\$`]+")
    local piece = plain or quoted_or_expanded(reader, word)
    pieces[#pieces + 1], bare[#bare + 1] = piece, plain
  until not piece
  word.text, word.raw = table.concat(pieces), reader.text:sub(start, reader.at - 1)

  local unquoted = table.concat(bare)
  local after_brace = unquoted:match("{(.*)") or ""
  word.glob = (unquoted:find("[*?]") or unquoted:find("[", 1, true) and unquoted:find("]", 1, true)) and true
  word.home = word.raw == "~" or word.raw:find("^~/") ~= nil
  word.dynamic = word.dynamic
    or after_brace:find(",") ~= nil
    or after_brace:find("..", 1, true) ~= nil
    or (word.raw:find("^~") ~= nil and not word.home)
    or (unquoted:find("[=:]~") ~= nil)
  return word.raw ~= "" and word or nil
end

return words
