-- Of a file that is too long to show, the definitions that a task points to.

local Code = require("small_models.code")
local lists = require("std.lists")

local LINES_AROUND = 8
---The weight of a line that the failure names, and the share of the greatest weight that any part must have.
local LINE_WEIGHT, LEAST_SHARE = 4, 1 / 3

---What a task says about where to look.
---@class small_models.Clues
---@field names table<string, number> a weight for each word
---@field lines table<integer, true> of this file

---@param file small_models.File
---@param first integer
---@param last integer
---@return string
local function text_of(file, first, last)
  return table.concat(file.lines, "\n", math.max(first, 1), math.min(last, #file.lines))
end

---@param file small_models.File
---@param clues small_models.Clues
---@param room integer
---@return { first: integer, last: integer, weight: number }[] parts the weightiest first
local function parts_of(file, clues, room)
  local found, parts, namesakes = Code.read(file.path, file.lines).spans, {}, {}
  for _, span in ipairs(found) do
    namesakes[span.name] = (namesakes[span.name] or 0) + 1
  end
  local function add(first, last, weight)
    table.insert(parts, { first = first, last = last, weight = weight - first / 1e7 })
  end
  local fitting = lists.filter(found, function(span)
    local is_local = span.parent and not span.parent.is_class
    return not is_local and #text_of(file, span.top, span.last) <= room
  end)
  for _, span in ipairs(fitting) do
    if clues.names[span.name] then
      local of_parent = span.parent and clues.names[span.parent.name] or 0
      add(span.top, span.last, clues.names[span.name] / namesakes[span.name] + of_parent / 2)
    end
  end
  for number in pairs(clues.lines) do
    local around = lists.filter(fitting, function(span)
      return span.first <= number and number <= span.last
    end)
    local innermost = around[#around] or { top = number - LINES_AROUND, last = number + LINES_AROUND }
    add(innermost.top, innermost.last, LINE_WEIGHT)
  end
  table.sort(parts, function(a, b)
    return a.weight > b.weight
  end)
  return parts
end

---@param file small_models.File
---@param clues small_models.Clues
---@param room integer bytes
---@return string? excerpt nil if nothing in it stands out
return function(file, clues, room)
  local taken, parts = {}, parts_of(file, clues, room)
  for _, part in ipairs(parts) do
    local size = #text_of(file, part.first, part.last)
    local overlapping = lists.find(taken, function(other)
      return other.first <= part.last and part.first <= other.last
    end)
    if size <= room and size > 0 and not overlapping and part.weight >= LEAST_SHARE * parts[1].weight then
      table.insert(taken, part)
      room = room - size
    end
  end
  table.sort(taken, function(a, b)
    return a.first < b.first
  end)
  local texts = {}
  for index, part in ipairs(taken) do
    texts[index] = text_of(file, part.first, part.last)
  end
  return texts[1] and table.concat(texts, "\n\n")
end
