-- Finding a skill or a subagent type by some words, among more than the prompt can describe.

local MAX_RESULTS = 12
local MAX_DESCRIPTION = 300
local NAME_WEIGHT = 3

---Chinese and Japanese have no spaces, so there each two characters count as a word.
---@param query string
---@return string[]
local function terms_of(query)
  local terms = {}
  for word in query:lower():gmatch("%w%w+") do
    terms[#terms + 1] = word:match("^(%a%a%a+)ing$") or word:match("^(%a%a%a+)s$") or word
  end
  for run in query:gmatch("[\128-\255]+") do
    local previous
    for character in run:gmatch(utf8.charpattern) do
      terms[#terms + 1] = character == run and run or previous and previous .. character or nil
      previous = character
    end
  end
  return terms
end

---A term counts for more the fewer entries have it.
---@param entries skills.Listed[]
---@param query string
---@return string? lines
return function(entries, query)
  local scores, found = {}, {}
  for _, term in ipairs(terms_of(query)) do
    local weights, holders = {}, 0
    for _, entry in ipairs(entries) do
      weights[entry] = (entry.full_name or entry.name):lower():find(term, 1, true) and NAME_WEIGHT
        or entry.description:lower():find(term, 1, true) and 1
      holders = holders + (weights[entry] and 1 or 0)
    end
    for entry, weight in pairs(weights) do
      found[#found + 1] = not scores[entry] and entry or nil
      scores[entry] = (scores[entry] or 0) + weight * math.log(1 + #entries / holders)
    end
  end
  table.sort(found, function(a, b)
    return scores[a] > scores[b] or scores[a] == scores[b] and a.name < b.name
  end)
  local lines = {}
  for index = 1, math.min(#found, MAX_RESULTS) do
    lines[index] = ("- %s: %s"):format(
      found[index].name,
      moonlet.text.clip(found[index].description, MAX_DESCRIPTION)
    )
  end
  return lines[1] and table.concat(lines, "\n")
end
