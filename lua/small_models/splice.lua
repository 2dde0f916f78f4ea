-- Replacing lines in a list of lines.

local lists = require("std.lists")

---With `last` before `first`, it only inserts.
---@alias small_models.Replacement { first: integer, last: integer, lines: string[] }

local splice = {}

---@param lines string[]
---@param from string
---@param to string
---@return string[]
function splice.reindent(lines, from, to)
  local moved = {}
  for index, line in ipairs(lines) do
    moved[index] = line:find("%S") and line:sub(1, #from) == from and to .. line:sub(#from + 1) or line
  end
  return moved
end

---@param lines string[]
---@param replacements small_models.Replacement[] that do not overlap; of those at one place, the first comes first
---@return string[]
function splice.replace(lines, replacements)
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
    local moved = splice.reindent(replacement, search[1]:match("^%s*"), lines[starts[1]]:match("^%s*"))
    return splice.replace(lines, { { first = starts[1], last = starts[1] + #search - 1, lines = moved } })
  end
  local text, old = table.concat(lines, "\n"), table.concat(search, "\n")
  local first, last = text:find(old, 1, true)
  if old:find("%S") and first and not text:find(old, first + 1, true) then
    return lists.lines(text:sub(1, first - 1) .. table.concat(replacement, "\n") .. text:sub(last + 1))
  end
end

---The lines that differ, with as many around them as it takes for the old text to occur only once.
---@param old string[]
---@param new string[]
---@return string old_string
---@return string new_string
function splice.difference(old, new)
  local before, after, shortest = 0, 0, math.min(#old, #new)
  while before < shortest and old[before + 1] == new[before + 1] do
    before = before + 1
  end
  while after < shortest - before and old[#old - after] == new[#new - after] do
    after = after + 1
  end
  local whole = table.concat(old, "\n")
  while true do
    before, after = math.max(before - 1, 0), math.max(after - 1, 0)
    local old_string = table.concat(old, "\n", before + 1, #old - after)
    local first = whole:find(old_string, 1, true) --[[@as integer]]
    if before + after == 0 or not whole:find(old_string, first + 1, true) then
      return old_string, table.concat(new, "\n", before + 1, #new - after)
    end
  end
end

return splice
