-- Ranking texts for a query by BM25, in one pass and with no index.

local glyphs = require("front.glyphs")
local terms = require("memory.terms")

local MAX_CANDIDATES = 5000
local EXCERPT_BYTES = 400
---BM25's usual constants: how soon repeats stop counting, and how much length counts against a text.
local SATURATION, LENGTH_WEIGHT = 1.2, 0.75

---@class memory.Match
---@field origin string
---@field excerpt string
---@field length integer
---@field counts table<integer, integer?> by term
---@field order integer
---@field score? number

---@class memory.Search
---@field terms memory.Term[]
---@field holders table<integer, integer?> for each term, how many texts hold it
---@field candidates memory.Match[]
---@field texts integer how many were considered
---@field total_length integer of those
local Search = {}
Search.__index = Search

---@param text string
---@param position integer
---@return string
local function excerpt(text, position)
  local start = #text > EXCERPT_BYTES and math.max(position - EXCERPT_BYTES // 4, 1) or 1
  start = text:find("[^\128-\191]", start) or 1
  local part = moonlet.text.clip(text:sub(start, start + EXCERPT_BYTES + 4), EXCERPT_BYTES)
  return (start > 1 and glyphs.own("…") or "")
    .. part:gsub("%s+", " ")
    .. (start + #part <= #text and glyphs.own("…") or "")
end

---@param query string
---@return memory.Search
function Search.new(query)
  local search = { terms = terms.of(query), holders = {}, candidates = {}, texts = 0, total_length = 0 }
  return setmetatable(search, Search)
end

---@param text string
---@param origin string
function Search:consider(text, origin)
  text = terms.narrowed(text)
  self.texts = self.texts + 1
  self.total_length = self.total_length + #text
  local lowered = text:lower()
  local counts = {}
  local first
  local has_rare_term = false
  for index, term in ipairs(self.terms) do
    local position, count = term(text, lowered)
    if position then
      first = first or position
      counts[index] = count
      self.holders[index] = (self.holders[index] or 0) + 1
      has_rare_term = has_rare_term or self.holders[index] <= MAX_CANDIDATES // #self.terms
    end
  end
  -- A common word must not crowd out the texts that hold a rare one.
  if first and has_rare_term then
    table.insert(self.candidates, {
      origin = origin,
      excerpt = excerpt(text, first),
      length = #text,
      counts = counts,
      order = #self.candidates + 1,
    })
  end
end

---@param match memory.Match
---@return number
function Search:score(match)
  local relative_length = match.length * self.texts / self.total_length
  local damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * relative_length)
  local score = 0
  for index = 1, #self.terms do
    local count = match.counts[index] or 0
    local holders = self.holders[index] or 0
    local rarity = math.log(1 + (self.texts - holders + 0.5) / (holders + 0.5))
    score = score + rarity * count / (count + damping)
  end
  return score
end

---@param count integer
---@return memory.Match[] best_first of equals, the earlier
function Search:best(count)
  for _, match in ipairs(self.candidates) do
    match.score = self:score(match)
  end
  table.sort(self.candidates, function(a, b)
    return a.score > b.score or (a.score == b.score and a.order < b.order)
  end)
  return table.move(self.candidates, 1, count, 1, {})
end

return Search
