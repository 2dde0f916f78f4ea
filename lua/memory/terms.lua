-- What to look for in a text, given a query in any language.

local lists = require("std.lists")

local MAX_WORDS, MAX_PAIRS = 16, 64
local STOP_WORDS = lists.set(
  "a an and are did do for how in is it of on or that the to was we what when which with"
    .. " 什么 怎么 如何 多少 我们 这个 那个 です ます すか"
)
---Characters that stand between Chinese words.
local PARTICLES = lists.set("的 了 是 在 和 吗 呢 吧 我 你")
---Scripts whose words have no spaces between them or, as in Korean, none before their endings.
local UNSPACED = [[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}]]
local RUNS = [[\p{Han}+|\p{Hiragana}+|[\p{Katakana}ー]+|\p{Hangul}+|\p{Thai}+|\p{So}|[\w--_]]
  .. UNSPACED
  .. "]+"

---Gives the position of the first match in a text, and the number of matches.
---@alias memory.Term fun(text: string, lowered: string): integer?, integer?

local terms = {}

---@type table<string, moonlet.Regex>
local compiled = {}

---@param pattern string
---@return moonlet.Regex
local function regex(pattern)
  compiled[pattern] = compiled[pattern] or assert(moonlet.regex(pattern))
  return compiled[pattern]
end

---@param text string
---@return boolean
local function is_ascii(text)
  return not text:find("[\128-\255]")
end

---An input method may type ＡＰＩ for API.
---@param text string
---@return string text with full-width letters and digits as ASCII
function terms.narrowed(text)
  if not text:find("\xEF", 1, true) then
    return text
  end
  return (
    text:gsub("\xEF[\xBC\xBD][\x80-\xBF]", function(wide)
      return utf8.char(utf8.codepoint(wide) - 0xFEE0):match("^%w")
    end)
  )
end

---@param pattern string Lua's
---@return memory.Term
local function in_lowered(pattern)
  return function(_, lowered)
    local position = lowered:find(pattern)
    return position, position and select(2, lowered:gsub(pattern, "%0"))
  end
end

---A word matches by its start, so that "deploying" finds "deployed".
---@param stem string
---@return memory.Term
local function word_term(stem)
  if is_ascii(stem) then
    return in_lowered("%f[%w]" .. stem)
  end
  -- Lua knows the cases of ASCII only.
  local expression = assert(moonlet.regex((stem:find("^%w") and [[(?i)(?-u:\b)]] or "(?i)") .. stem))
  return function(text)
    local position = expression:find(text)
    return position, position and #expression:all(text)
  end
end

---@param word string
---@return string
local function stem_of(word)
  if is_ascii(word) then
    return word:match("^(%a%a%a+)ing$")
      or word:match("^(%a%a%a+)e[ds]$")
      or word:match("^(%a%a%a+)s$")
      or word
  end
  return regex("^(...+?)(?:s|[аеиоуыюяйь]+)$"):match(word) or word
end

---With no dictionary to tell where words end, each pair of neighbours may be one. So may a character that stands alone.
---@param run string
---@return string[]
local function pieces_of(run)
  local characters, pieces = regex("."):all(run), {}
  local function is_gap(index)
    return not characters[index] or PARTICLES[characters[index]]
  end
  for index, character in ipairs(characters) do
    pieces[#pieces + 1] = is_gap(index - 1) and is_gap(index + 1) and character or nil
    pieces[#pieces + 1] = characters[index + 1] and character .. characters[index + 1]
  end
  return pieces
end

---@param query string
---@return memory.Term[] terms the words that say little only if there are no others
function terms.of(query)
  query = terms.narrowed(query):lower()
  local telling, common, seen = { room = MAX_PAIRS }, { room = MAX_PAIRS }, {}
  local function add(key, is_common, cost, term_for)
    local list = is_common and common or telling
    if not seen[key] and list.room >= cost then
      seen[key], list.room, list[#list + 1] = true, list.room - cost, term_for(key)
    end
  end
  for _, run in ipairs(regex(is_ascii(query) and "[a-z0-9]+" or RUNS):all(query)) do
    if not is_ascii(run) and regex("^[" .. UNSPACED .. "]"):find(run) then
      for _, piece in ipairs(pieces_of(run)) do
        add(
          piece,
          STOP_WORDS[piece] or PARTICLES[piece] or regex([[^\p{Hiragana}$]]):find(piece),
          1,
          in_lowered
        )
      end
    else
      local is_short = not is_ascii(run) and regex([[^\w\w?$]]):find(run)
      add(stem_of(run), STOP_WORDS[run] or is_short, MAX_PAIRS // MAX_WORDS, word_term)
    end
  end
  return telling[1] and telling or common
end

return terms
