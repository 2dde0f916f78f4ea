-- A piece of code as its definitions and statements. Where each ends is told by its indentation.

local definitions = require("map.api").definitions
local lists = require("std.lists")

---Not `#include`, `#[derive]`, `*pointer` or `--count`.
local COMMENT = assert(moonlet.regex([[^\s*(?:/[/*]|#[#!]|\*/|(?:#|\*|--+)(?:\s|$))]]))
local CLASS =
  assert(moonlet.regex([[^[\w\s]*\b(?:class|module|defmodule|namespace|trait|interface|object)\s]]))
local VISIBILITY = assert(moonlet.regex([[^\s*(export default|export|pub(?:\(\w+\))?|public|local) ]]))
local TYPE = assert(
  moonlet.regex([[^(?:\w+ )*(?:void|char|short|int|long|float|double|bool|\w+_t|[A-Z]\w*|struct \w+)[ *]*$]])
)
---These go on with the definition above them, at its own indentation.
local CONTINUATION = assert(moonlet.regex([[^(?:\{|(?:where|rescue|ensure|else)\b)]]))
local ASSERTION = assert(moonlet.regex([[^\s*(?:self\.)?assert]]))
local TEST_HEADING =
  assert(moonlet.regex([[(?i)(?:\b|_)(?:tests?|main)(?:\b|_)|(?-i:\b[Tt]est[A-Z]|Tests?\b)]]))

---@class small_models.Span
---@field name string
---@field top integer its first line, with the comments and decorators above it
---@field first integer the line with which its heading begins
---@field last integer
---@field indent string
---@field is_class? boolean
---@field parent? small_models.Span

---@class small_models.Code
---@field lines string[]
---@field spans small_models.Span[] the definitions, in order, each before those inside it
local Code = {}
Code.__index = Code

---@param line string
---@return boolean
function Code.is_comment(line)
  return COMMENT:find(line) ~= nil
end

---@param lines string[]
---@param first integer
---@return integer last line of what begins at `first`
local function end_of(lines, first)
  local indent, last = #lines[first]:match("^%s*"), first
  local is_in_string = select(2, lines[first]:gsub('"""', "")) % 2 == 1
  local is_braced = lines[first]:find("{%s*$") ~= nil
  for number = first + 1, #lines do
    local line = lines[number]
    local blanks, content = line:match("^(%s*)(.*)$")
    local is_closer = #blanks == indent and (content:find("^[%]})]") or content:find("^end%f[%W]"))
    if content ~= "" and (is_in_string or #blanks > indent) then
      last = number
    elseif is_closer and not content:find("[{:(]%s*$") and not content:find("^%)[^;]*$") then
      -- Not after `) {` or `):`, where the body is still to come.
      return number
    elseif is_closer or #blanks == indent and CONTINUATION:find(content) then
      last, is_braced = number, is_braced or content:find("{%s*$") ~= nil
    elseif
      content ~= ""
      and not (
        Code.is_comment(line)
        or is_braced and content:find("^#")
        or content:find("^%w+:$") and is_braced
      )
    then
      break
    end
    is_in_string = is_in_string ~= (select(2, line:gsub('"""', "")) % 2 == 1)
  end
  return last
end

---@param lines string[]
---@param first integer
---@return integer
local function top_of(lines, first)
  local top = first
  while top > 1 and not lines[top - 1]:find("^#!") do
    local above = lines[top - 1]
    if not (Code.is_comment(above) or above:find("^%s*@") or above:find("^%s*#%[")) then
      break
    end
    top = top - 1
  end
  return top
end

---@param path string tells the language
---@param lines string[]
---@return small_models.Code
function Code.read(path, lines)
  local spans = {}
  local listed = definitions.understands(path) and definitions.of(path, table.concat(lines, "\n")) or ""
  for name, number in listed:gmatch("(%S+) (%d+):[^\n]*\n") do
    local first = math.tointeger(tonumber(number)) --[[@as integer]]
    local line, parent = lines[first], spans[#spans]
    while parent and parent.last < first do
      parent = parent.parent
    end
    local is_prototype = line:find("^[^={]*%)%s*;%s*$")
    -- In C, the type may have a line to itself.
    local has_type_above = line:find("^[%w_]+ ?%(") and TYPE:find(lines[first - 1] or "")
    local start = has_type_above and first - 1 or first
    spans[#spans + 1] = not is_prototype
        and {
          name = name,
          top = top_of(lines, start),
          first = start,
          last = end_of(lines, first),
          indent = line:match("^%s*"),
          is_class = CLASS:find(line) ~= nil,
          parent = parent,
        }
      or nil
  end
  return setmetatable({ lines = lines, spans = spans }, Code)
end

---@param part { first: integer, last: integer }
---@return string
function Code:text_of(part)
  return table.concat(self.lines, "\n", part.first, part.last)
end

---@param span small_models.Span
---@return string? word such as "export" or "pub"
function Code:visibility_of(span)
  return (VISIBILITY:match(self.lines[span.first]))
end

---@param parent? small_models.Span
---@return small_models.Span[]
function Code:children_of(parent)
  return lists.filter(self.spans, function(span)
    return span.parent == parent
  end)
end

---What is neither a definition nor a comment, at the top or directly in a class. Each is named for what it is
---about, such as `module.exports` or `const limit`.
---@param parent? small_models.Span
---@return small_models.Span[]
function Code:statements_of(parent)
  local statements, defined_to = {}, {}
  for _, span in ipairs(self:children_of(parent)) do
    defined_to[span.top] = span.last
  end
  local number = parent and parent.first + 1 or 1
  while number <= (parent and parent.last or #self.lines) do
    local line, last = self.lines[number], defined_to[number]
    if not last and line:find("[%w\128-\255\"'{[]") and not Code.is_comment(line) then
      last = end_of(self.lines, number)
      local name = line:match("^%s*([^=(:]*[^=(:%s])") or line
      table.insert(
        statements,
        { name = name, top = number, first = number, last = last, indent = line:match("^%s*") }
      )
    end
    number = (last or number) + 1
  end
  return statements
end

---The lines that assert something, in a test function or outside any function.
---@return string[] lines without their blanks
function Code:assertions()
  local found = {}
  for number, line in ipairs(self.lines) do
    if ASSERTION:find(line) then
      local around = lists.find(self.spans, function(span)
        return span.first <= number and number <= span.last
      end)
      if not around or TEST_HEADING:find(table.concat(self.lines, "\n", around.top, around.first)) then
        found[#found + 1] = line:gsub("%s", "")
      end
    end
  end
  return found
end

---The definitions here that one in other code may stand for. Namesakes are told apart where that can be done.
---@param other small_models.Code
---@param given small_models.Span
---@return small_models.Span[]
function Code:counterparts(other, given)
  local function has_same_parent(span)
    return (span.parent or {}).name == (given.parent or {}).name
  end
  local function has_same_heading(span)
    return self.lines[span.first]:match("%S.*") == other.lines[given.first]:match("%S.*")
  end
  local found = lists.filter(self.spans, function(span)
    return span.name == given.name
  end)
  for _, is_alike in ipairs({ has_same_parent, has_same_heading }) do
    local alike = lists.filter(found, is_alike)
    found = alike[1] and alike or found
  end
  return found
end

return Code
