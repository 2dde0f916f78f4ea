-- Light highlighting of one line of code: comments, strings, numbers, and the keywords that languages share.

local theme = require("front.terminal.theme")

local MAX_BYTES = 500

---@param words string
---@param value any
---@param into? table
---@return table<string, any>
local function each_is(words, value, into)
  into = into or {}
  for word in words:gmatch("%S+") do
    into[word] = value
  end
  return into
end

local KEYWORDS = each_is(
  [[and as async await break case catch class const continue def defer do done elif else elseif end enum esac
  except export extends false False fi finally fn for from func function if impl import in interface let local
  loop match mod mut new nil None not null or package private pub public raise return self static struct switch
  then this throw trait true True try type use var void while with yield]],
  true
)
local COMMENTS =
  each_is("sh bash zsh shell console python py ruby rb toml yaml yml make dockerfile perl r", "#")
each_is("lua sql haskell hs", "--", COMMENTS)
local PROSE = each_is("text txt plain md markdown output log", true)

---@param line string
---@param at integer
---@param comment string
---@return string token
---@return string? style
local function token_at(line, at, comment)
  if line:sub(at, at + #comment - 1) == comment and (at == 1 or line:find("^%s", at - 1)) then
    return line:sub(at), "comment"
  end
  local word = line:match("^[%w_\128-\255]+", at)
  if word then
    return word, KEYWORDS[word] and "keyword" or word:find("^%d") and "number" or nil
  end
  -- After & or < a quote is Rust's, and starts no string.
  local quote = not line:find("^[&<]'", math.max(at - 1, 1)) and line:match("^[\"']", at)
  local quoted = quote and line:gsub("\\.", "__"):match("^%b" .. quote .. quote, at)
  if quoted then
    return line:sub(at, at + #quoted - 1), "string"
  end
  return line:sub(at, at)
end

---@param line string
---@param language string
---@return string
return function(line, language)
  if language == "diff" or language == "patch" then
    return theme.paint(({ ["+"] = "added", ["-"] = "removed", ["@"] = "faint" })[line:sub(1, 1)] or "", line)
  elseif language == "" or PROSE[language] or #line > MAX_BYTES or not theme.is_on then
    return line
  end
  local pieces, at = {}, 1
  while at <= #line do
    local token, style = token_at(line, at, COMMENTS[language] or "//")
    pieces[#pieces + 1], at = style and theme.paint(style, token) or token, at + #token
  end
  return table.concat(pieces)
end
