-- What the start of a log tells of its session. A list of thousands can't afford to read or parse more.

local fs, json = moonlet.fs, moonlet.json

local TITLE_BYTES = 60
---The first message follows the system prompt and any notes, which are short in most sessions.
local HEAD_SIZES = { 8 * 1024, 256 * 1024, 1024 * 1024 }
local USER_LINE = '\n{"type":"user"'
---A message's `source` is its last field, and within this many bytes of the line's end.
local SOURCE_BYTES = 100

local head = {}

---@param text string
---@return string
function head.title(text)
  local has_utf8 = require("project.api").has_utf8()
  local line =
    moonlet.term.clean(has_utf8 and text or (text:gsub("%c", " "))):gsub("%s+", " "):match("^ ?(.-) ?$")
  return #line > TITLE_BYTES and moonlet.text.clip(line, TITLE_BYTES) .. (has_utf8 and "…" or "...") or line
end

---@param text string of a user's message
---@return string text without the files that were attached to it
function head.as_typed(text)
  local start = text:find('\n\n<file path="', 1, true)
  return start and text:sub(1, start - 1) or text
end

---The user's own first message, or else a script's, such as the summary that a handoff begins with.
---@param text string
---@return integer? position
---@return boolean? is_own
local function first_message(text)
  local first = text:find(USER_LINE, 1, true)
  local line = first
  while line do
    local stop = text:find("\n", line + 1, true)
    local ending = stop and text:sub(math.max(stop - SOURCE_BYTES, line), stop) or ""
    if not ending:find(',"source":"[^"]*"}\n$') then
      return line, true
    end
    line = text:find(USER_LINE, stop, true)
  end
  return first
end

---Reads only the start of a message, which may be megabytes long.
---@param text string
---@param line? integer
---@return string?
local function first_words(text, line)
  local start = line and text:match('"text":"()', line)
  if not start then
    return nil
  end
  local literal = moonlet.text.clip(text:sub(start, start + 4 * TITLE_BYTES), 3 * TITLE_BYTES)
  -- With these two respelled, a quote ends the text, and every backslash begins an escape, which may be cut.
  literal = literal:gsub("\\(.)", { ['"'] = "\\u0022", ["\\"] = "\\u005c" }):match('^[^"]*')
  return (json.decode('"' .. literal:gsub("\\u?%x?%x?%x?$", "") .. '"'))
end

---@param text string
---@return table header empty if it is damaged
local function header_of(text)
  local header = json.decode(text:match("[^\n]*"))
  return type(header) == "table" and header or {}
end

---@param path string
---@return number seconds since 1970, or 0 if the header is damaged
function head.begun(path)
  return tonumber(header_of(fs.read(path, { limit = HEAD_SIZES[1] }) or "").time) or 0
end

---@param path string
---@return string? cwd the folder in which the session began
---@return string? words with which it began
function head.read(path)
  local text, words = "", nil
  for _, size in ipairs(HEAD_SIZES) do
    text = fs.read(path, { limit = size }) or ""
    local line, is_own = first_message(text)
    words = first_words(text, line)
    if (words and is_own) or #text < size then
      break
    end
  end
  local cwd = header_of(text).cwd
  return type(cwd) == "string" and cwd or nil, words and head.as_typed(words)
end

return head
