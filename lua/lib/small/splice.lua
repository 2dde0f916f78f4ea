-- Working a block of code into a file's lines. What the block does not mention stays.

local lists = require("lists")
local spans = require("small.spans")

---Without definitions to go by, a whole file must have this share of the old one's lines.
local MIN_SHARE = 0.8
local CONTAINER =
  assert(moonlet.regex([[^[\w\s]*\b(?:class|module|defmodule|namespace|trait|interface|object|struct)\s]]))
local IMPORTS = { "^import%s", "^from%s.*%simport%s", "^use%s.*;", "^#include", "^[%w%s{},_]+=%s*require%(" }

---@class small.Code
---@field lines string[]
---@field spans small.Span[]
---@field loose integer[] the lines in no definition

---@alias small.Replacement { first: integer, last: integer, lines: string[] }

local splice = {}

---@param path string
---@param lines string[]
---@return small.Code
function splice.read(path, lines)
  local found = spans.of(path, lines)
  return { lines = lines, spans = found, loose = spans.loose_lines(lines, found) }
end

---@param lines string[]
---@param from string
---@param to string
---@return string[]
local function reindent(lines, from, to)
  local moved = {}
  for index, line in ipairs(lines) do
    moved[index] = line:find("%S") and line:sub(1, #from) == from and to .. line:sub(#from + 1) or line
  end
  return moved
end

---@param lines string[]
---@param replacements small.Replacement[] that do not overlap; of those at one place, the first comes first
---@return string[]
local function replaced(lines, replacements)
  local result, number = {}, 1
  while number <= #lines + 1 do
    local after = number
    for _, replacement in ipairs(replacements) do
      if replacement.first == number then
        lists.extend(result, replacement.lines)
        after = math.max(after, replacement.last + 1)
      end
    end
    result[#result + 1] = after == number and lines[number] or nil
    number = math.max(after, number + 1)
  end
  return result
end

---What a statement is about, such as `module.exports` or `const LIMIT`.
---@param line string
---@return string
local function subject_of(line)
  return line:match("^%s*([^=(:]*[^=(:%s])") or line
end

---@param line string
---@return boolean
local function is_import(line)
  return lists.find(IMPORTS, function(pattern)
    return line:find(pattern)
  end) ~= nil
end

---@param code small.Code
---@param line string
---@return integer[] numbers of its loose lines that are about the same thing
local function statements_like(code, line)
  return lists.filter(code.loose, function(number)
    return subject_of(code.lines[number]) == subject_of(line)
  end)
end

---The file's definitions that one of the block's may be meant for. Namesakes are told apart where that can be done.
---@param file small.Code
---@param block small.Code
---@param given small.Span
---@return small.Span[]
function splice.counterparts(file, block, given)
  local found = lists.filter(file.spans, function(span)
    return span.name == given.name
  end)
  for _, is_alike in ipairs({
    function(span)
      return (span.parent or {}).name == (given.parent or {}).name
    end,
    function(span)
      return file.lines[span.first]:match("%S.*") == block.lines[given.first]:match("%S.*")
    end,
  }) do
    local alike = lists.filter(found, is_alike)
    found = alike[1] and alike or found
  end
  return found
end

---@param code small.Code
---@param parent? small.Span
---@return small.Span[]
local function children_of(code, parent)
  return lists.filter(code.spans, function(span)
    return span.parent == parent
  end)
end

---Whether a definition is just the start of the one in the file, as when a model quotes a few lines.
---@param file small.Code
---@param block small.Code
---@return boolean
function splice.breaks_off(file, block)
  return lists.find(block.spans, function(new)
    local old = splice.counterparts(file, block, new)[1]
    if not old or children_of(block, new)[1] then
      return false
    end
    local whole = table.concat(file.lines, "\n", old.first, old.last):gsub("%s", "")
    local given = table.concat(block.lines, "\n", new.first, new.last):gsub("%s", "")
    return #given < #whole and whole:sub(1, #given) == given
  end) ~= nil
end

---Whether a block is the file anew, and not a part of it.
---@param file small.Code
---@param block small.Code
---@param may_drop fun(name?: string): boolean whether the user asked to be rid of this definition, or of any lines
---@return boolean
function splice.is_whole(file, block, may_drop)
  for _, span in ipairs(file.spans) do
    if not (splice.counterparts(block, file, span)[1] or may_drop(span.name)) then
      return false
    end
  end
  local count = #file.loose
  if count == 0 then
    return not (block.spans[1] and file.spans[1]) or block.spans[1].indent == file.spans[1].indent
  end
  local first, last = file.lines[file.loose[1]], file.lines[file.loose[count]]
  local has_ends = statements_like(block, first)[1] and statements_like(block, last)[1]
  if file.spans[1] then
    return has_ends ~= nil and (#block.loose >= count or may_drop())
  end
  return has_ends and (#block.loose >= count * MIN_SHARE or may_drop())
    or count <= 2 and #block.loose == count
end

---A model leaves out the comments that head a file, such as its licence.
---@param file small.Code
---@param block small.Code
---@return string[]
function splice.whole(file, block)
  local count = 0
  if not spans.is_comment(block.lines[1] or "") and file.spans[1] then
    while spans.is_comment(file.lines[count + 1] or "") or count > 0 and file.lines[count + 1] == "" do
      count = count + 1
    end
  end
  return lists.extend(lists.slice(file.lines, 1, count), block.lines)
end

---@param file small.Code
---@param block small.Code
---@param old small.Span
---@param new small.Span
---@return small.Replacement
local function replace_definition(file, block, old, new)
  -- The comments and decorators above it are the file's, unless the block has as many.
  local has_heading = new.first - new.top >= old.first - old.top and old.top > 1
  local lines = lists.slice(block.lines, has_heading and new.top or new.first, new.last)
  local first = has_heading and old.top or old.first
  return {
    first = first,
    last = old.last,
    lines = reindent(lines, new.indent, file.lines[old.first]:match("^%s*")),
  }
end

---Whether the block has a class with only some of its methods.
---@param file small.Code
---@param block small.Code
---@param old small.Span
---@return boolean
local function lacks_members(file, block, old)
  return CONTAINER:find(file.lines[old.first]) ~= nil
    and lists.find(children_of(file, old), function(member)
        return not splice.counterparts(block, file, member)[1]
      end)
      ~= nil
end

---@param file small.Code
---@param block small.Code
---@param given small.Span[] siblings in the block
---@param parent? small.Span the file's definition that they are in
---@param replacements small.Replacement[] gets more
---@return boolean is_clear false if one of them could be meant for several
local function place_definitions(file, block, given, parent, replacements)
  local fresh, neighbour = {}, nil
  for _, new in ipairs(given) do
    local olds = splice.counterparts(file, block, new)
    local old, members = olds[1], children_of(block, new)
    neighbour = neighbour or old
    if olds[2] then
      return false
    elseif not old then
      table.insert(fresh, new)
    elseif lacks_members(file, block, old) then
      if not place_definitions(file, block, members, old, replacements) then
        return false
      end
    else
      table.insert(replacements, replace_definition(file, block, old, new))
    end
  end
  local siblings = children_of(file, parent)
  local previous = siblings[#siblings]
  for index, new in ipairs(fresh) do
    local indent = (neighbour or previous or { indent = "" }).indent
    local lines = reindent(lists.slice(block.lines, new.top, new.last), new.indent, indent)
    -- A helper goes before its user, as C needs.
    local first = neighbour and neighbour.top or previous and previous.last + 1 or #file.lines + 1
    table.insert(lines, neighbour and #lines + 1 or 1, "")
    table.insert(replacements, index, { first = first, last = first - 1, lines = lines })
  end
  return true
end

---Missing imports are added, and assignments of one line are changed. Other statements are examples of use.
---@param file small.Code
---@param block small.Code
---@param replacements small.Replacement[] gets more
local function place_statements(file, block, replacements)
  local imports = lists.filter(file.loose, function(number)
    return is_import(file.lines[number])
  end)
  local top = imports[1] or math.min(file.loose[1] or math.huge, file.spans[1] and file.spans[1].top or 1)
  local function is_assignment(line)
    return line:find("^%S[^=(]*=") and not line:find("[{(%[,\\]%s*$")
  end
  for _, number in ipairs(block.loose) do
    local line = block.lines[number]
    local alike = statements_like(file, line)
    if is_import(line) and not alike[1] then
      local first = file.lines[top] and file.lines[top]:find("__future__") and top + 1 or top
      table.insert(replacements, 1, { first = first, last = first - 1, lines = { line } })
    elseif #alike == 1 and is_assignment(line) and is_assignment(file.lines[alike[1]]) then
      table.insert(replacements, { first = alike[1], last = alike[1], lines = { line } })
    end
  end
end

---@param file small.Code
---@param block small.Code
---@return string[]? lines nil if it has no clear place
function splice.definitions(file, block)
  local replacements = {}
  if not place_definitions(file, block, children_of(block, nil), nil, replacements) then
    return nil
  end
  place_statements(file, block, replacements)
  return replacements[1] and replaced(file.lines, replacements)
end

---@param lines string[]
---@param search string[]
---@param replacement string[]
---@return string[]? lines nil unless `search` is there just once, whatever its indentation
function splice.search_and_replace(lines, search, replacement)
  local function trimmed(line)
    return (line or "\0"):match("^%s*(.-)%s*$")
  end
  local starts = {}
  for start = 1, search[1] and #lines or 0 do
    local count = 0
    while search[count + 1] and trimmed(search[count + 1]) == trimmed(lines[start + count]) do
      count = count + 1
    end
    starts[#starts + 1] = count == #search and start or nil
  end
  if #starts == 1 then
    local moved = reindent(replacement, search[1]:match("^%s*"), lines[starts[1]]:match("^%s*"))
    return replaced(lines, { { first = starts[1], last = starts[1] + #search - 1, lines = moved } })
  end
  local text, old = table.concat(lines, "\n"), table.concat(search, "\n")
  local first, last = text:find(old, 1, true)
  if old:find("%S") and first and not text:find(old, first + 1, true) then
    return lists.lines(text:sub(1, first - 1) .. table.concat(replacement, "\n") .. text:sub(last + 1))
  end
end

return splice
