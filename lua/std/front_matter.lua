-- Front matter, as people write it. Much of that is not valid YAML, so what has no plain form is kept as text.

local encoding = require("std.encoding")

local ESCAPES = { n = "\n", t = "\t", r = "", ['"'] = '"', ["\\"] = "\\", ["/"] = "/" }
local FLAGS = { ["true"] = true, yes = true, on = true, ["1"] = true }
---Their values are sentences, in which brackets, colons and # mean nothing.
local PROSE = { description = true, when_to_use = true, argument_hint = true }
---Keys that we read, as someone might capitalise them.
local ONE_WORD_KEYS = { Agent = true, Arguments = true, Mode = true, Model = true, Name = true, Tools = true }

local front_matter = {}

---@param text string
---@return string
local function trim(text)
  return text:match("^.*%S", (text:find("%S"))) or ""
end

---@param text string
---@return string? value nil unless all of the text, but for a comment, is one quoted string
local function unquote(text)
  local quote = text:match("^[\"']")
  if not quote then
    return nil
  end
  local position = 2
  while true do
    local found = text:find(quote == '"' and '["\\]' or "'", position)
    if not found then
      return nil
    elseif text:find("^\\.", found) or text:find("^''", found) then
      position = found + 2
    elseif found < #text and not text:find("^%s+#", found + 1) then
      return nil
    elseif quote == "'" then
      return (text:sub(2, found - 1):gsub("''", "'"))
    else
      return (text:sub(2, found - 1):gsub("\\(.)", ESCAPES))
    end
  end
end

---Splits at separators that are outside parentheses, braces and quotes.
---@param text string
---@param separator string a pattern for one character
---@return string[]
local function split(text, separator)
  local items = {}
  local start = 1
  local function take(stop)
    local item = trim(text:sub(start, stop - 1))
    if item ~= "" then
      table.insert(items, unquote(item) or item)
    end
    start = stop + 1
  end
  local depth = 0
  local open_quote
  for position, character in text:gmatch("()([%s,(){}\"'])") do
    if open_quote then
      if character == open_quote then
        open_quote = nil
      end
    elseif character:find("[\"']") and depth == 0 and not text:find("^%w", position - 1) then
      open_quote = character
    elseif character:find("[({]") then
      depth = depth + 1
    elseif character:find("[)}]") then
      depth = math.max(depth - 1, 0)
    elseif depth == 0 and character:find(separator) then
      take(position)
    end
  end
  take(#text + 1)
  return items
end

---@param text string
---@return string
local function scalar(text)
  local comment = text:find("%f[^%s\0]#") or #text + 1
  return unquote(text) or trim(text:sub(1, comment - 1))
end

---@param lines string[] those below a `|` or `>`
---@param is_folded boolean
---@return string
local function block(lines, is_folded)
  local indent = #(table.concat(lines, "\n"):match("%f[^\n\0]([ \t]*)%S") or "")
  for index, line in ipairs(lines) do
    lines[index] = line:sub(math.min(indent, #line:match("^%s*")) + 1)
  end
  local text = trim(table.concat(lines, "\n"))
  if is_folded then
    text = text:gsub("\n(\n*)", function(blank_lines)
      return blank_lines == "" and " " or blank_lines
    end)
  end
  return text
end

---@param lines string[] not blank
---@return table? value a list of `- item` lines, or a map of `key: value` lines
local function collection(lines)
  local value = {}
  local is_list = lines[1]:find("^%-%s")
  for _, line in ipairs(lines) do
    local item = line:match("^%-%s+(.*)$")
    local key, rest = line:match("^([%w_.-]+):%f[%s\0]%s*(.*)$")
    if is_list and item then
      table.insert(value, scalar(item))
    elseif key and not is_list then
      value[key] = scalar(rest)
    end
  end
  return next(value) and value or nil
end

---@param key string
---@param first string what follows the colon
---@param below string[]
---@return string|table
local function decode(key, first, below)
  if scalar(first):find("^[|>][%d+-]*$") and not unquote(first) then
    return block(below, first:find("^>") ~= nil)
  end
  local has_head = first ~= "" and (PROSE[key] or not first:find("^#"))
  local lines = {}
  if has_head then
    lines[1] = first
  end
  for _, line in ipairs(below) do
    local is_comment = line:find("^%s*#%f[%s\0]")
    if line:find("%S") and not is_comment then
      table.insert(lines, trim(line))
    end
  end
  local text = table.concat(lines, " ")
  if PROSE[key] then
    return unquote(text) or text
  end
  local listed = text:match("^%[(.*)%]$") or scalar(text):match("^%[(.*)%]$")
  if listed and not unquote(text) then
    return split(listed, ",")
  elseif lines[1] and not has_head then
    return collection(lines) or scalar(text)
  end
  return scalar(text)
end

---Examples in a description often go on unindented, in lines such as "Context: …" and "user: …".
---@param key string
---@param current? { key: string }
---@return boolean
local function continues_description(key, current)
  if not current or current.key ~= "description" or ONE_WORD_KEYS[key] then
    return false
  end
  return key == "user" or key == "assistant" or key:find("^%u%l+$") ~= nil
end

---Keys come back in snake_case, however they were written. A value is a string, a list or a map of strings.
---@param text string
---@return table<string, string|table>? fields empty if there is no front matter
---@return string body_or_why
function front_matter.parse(text)
  text = encoding.plain(text)
  local start = text:match("^%s*%-%-%-[ \t]*\n()")
  if not start then
    return {}, trim(text)
  end
  local stop, body_start = text:match("\n()%-%-%-[ \t]*%f[\n\0]()", start - 1)
  if not stop then
    return nil, "its front matter is never closed; end it with a line of ---"
  end
  local entries, fields = {}, {}
  -- No-break spaces come with text that was copied from a web page.
  for line in text:sub(start, stop - 1):gsub("\u{A0}", " "):gmatch("([^\n]*)\n") do
    local key, first = line:match("^(%a[%w_-]*)[ \t]*:(.*)$")
    if key and not first:find("^//") and not continues_description(key, entries[#entries]) then
      entries[#entries + 1] = { key = key, first = trim(first), below = {} }
    elseif entries[1] then
      table.insert(entries[#entries].below, line)
    end
  end
  for _, entry in ipairs(entries) do
    local key = entry.key:gsub("(%l)(%u)", "%1_%2"):gsub("%-", "_"):lower()
    fields[key] = decode(key, entry.first, entry.below)
  end
  return fields, trim(text:sub(body_start))
end

---@param value? string|table
---@return string? text nil unless it is a string with something in it
function front_matter.text(value)
  return type(value) == "string" and value ~= "" and value or nil
end

---@param value? string|table a list, or names with commas or spaces between them
---@return string[]
function front_matter.list(value)
  if type(value) == "table" then
    return value
  end
  return split(value or "", "[,%s]")
end

---@param value? string|table
---@return boolean? flag nil if it is not given
function front_matter.flag(value)
  local text = front_matter.text(value)
  return text and FLAGS[text:lower()] == true
end

return front_matter
