-- Where each definition in a piece of code begins and ends, going by its indentation.

local definitions = require("map.definitions")

---Not `#include`, `#[derive]`, `*pointer` or `--count`.
local COMMENT = assert(moonlet.regex([[^\s*(?:/[/*]|#[#!]|\*/|(?:#|\*|--+)(?:\s|$))]]))

---@class small.Span
---@field name string
---@field top integer its first line, with the comments and decorators above it
---@field first integer the line that names it
---@field last integer
---@field indent string
---@field parent? small.Span

local spans = {}

---@param line string
---@return boolean
function spans.is_comment(line)
  return COMMENT:find(line) ~= nil
end

---@param lines string[]
---@param first integer
---@param indent string
---@return integer
local function end_of(lines, first, indent)
  local last, is_in_string = first, false
  for number = first + 1, #lines do
    local line = lines[number]
    local blanks, content = line:match("^(%s*)(.*)$")
    local is_closer = content:find("^[%]})]") or content:find("^end%f[%W]")
    if content ~= "" and (is_in_string or #blanks > #indent) then
      last = number
    elseif #blanks == #indent and (is_closer or content:find("^{") or content:find("^where%f[%W]")) then
      last = number
      -- After `) {` or `):` the body is still to come.
      if is_closer and not content:find("[{:(]%s*$") and not content:find("^%)[^;]*$") then
        break
      end
    elseif content ~= "" and not spans.is_comment(line) then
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
    if not (spans.is_comment(above) or above:find("^%s*@") or above:find("^%s*#%[")) then
      break
    end
    top = top - 1
  end
  return top
end

---@param path string tells the language
---@param lines string[]
---@return small.Span[] spans in order, each before those inside it
function spans.of(path, lines)
  local found = {}
  local listed = definitions.understands(path) and definitions.of(path, table.concat(lines, "\n")) or ""
  for name, number in listed:gmatch("(%S+) (%d+):[^\n]*\n") do
    local first = math.tointeger(tonumber(number)) --[[@as integer]]
    local indent, parent = lines[first]:match("^%s*"), found[#found]
    while parent and parent.last < first do
      parent = parent.parent
    end
    local last = end_of(lines, first, indent)
    table.insert(found, {
      name = name,
      top = top_of(lines, first),
      first = first,
      last = last,
      indent = indent,
      parent = parent,
    })
  end
  return found
end

---@param lines string[]
---@param found small.Span[]
---@return integer[] numbers of the lines of code that are in no definition
function spans.loose_lines(lines, found)
  local is_inside, numbers = {}, {}
  for _, span in ipairs(found) do
    for number = span.top, span.last do
      is_inside[number] = true
    end
  end
  for number, line in ipairs(lines) do
    if not is_inside[number] and line:find("%S") and not (found[1] and spans.is_comment(line)) then
      table.insert(numbers, number)
    end
  end
  return numbers
end

return spans
