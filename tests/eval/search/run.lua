-- /search-eval QUESTIONS: how often `semantic_search` and a search by keywords find the right file.
-- docs/semantic-search.md says how to run it.

local child = require("std.child")
local lists = require("std.lists")

local STOP_WORDS = lists.set(
  "a after against all an and another are as at be been before below between both but by do does done "
    .. "for from get gets go happens has have how in into is it its itself many may not of on one ones or out "
    .. "over same that the them time to too two until up what when where whether which while with without"
)
---The usual constants of BM25.
local SATURATION, LENGTH_WEIGHT = 1.2, 0.75

---@param word string
---@return table<string, integer> counts of the lines that hold it, for every file
local function grep(word)
  local counts = {}
  for path, count in
    assert(child.run({ argv = { "grep", "-rciF", word, "." } })).output:gmatch("%./(%S+):(%d+)")
  do
    counts[path] = tonumber(count)
  end
  return counts
end

---The baseline: one `grep` for the stem of each keyword, and the files ranked by BM25 over its counts.
---@param question string
---@return string[] paths
local function by_keywords(question)
  local lengths, paths, scores, all_lines = grep(""), {}, {}, 0
  for path, lines in pairs(lengths) do
    paths[#paths + 1], scores[path], all_lines = path, 0, all_lines + lines
  end
  for word in question:lower():gmatch("%w%w+") do
    local stem = word:match("^(....-)ing$") or word:match("^(....-)e[sd]$") or word:match("^(....-)[se]$")
    local counts = STOP_WORDS[word] and {} or grep(stem or word)
    local found = lists.filter(paths, function(path)
      return (counts[path] or 0) > 0
    end)
    local rarity = math.log(1 + (#paths - #found + 0.5) / (#found + 0.5))
    for _, path in ipairs(found) do
      local length = 1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths[path] * #paths / all_lines
      scores[path] = scores[path] + rarity * counts[path] / (counts[path] + SATURATION * length)
    end
  end
  table.sort(paths, function(a, b)
    return scores[a] > scores[b] or scores[a] == scores[b] and a < b
  end)
  return paths
end

---@param question string
---@param agent moonlet.Agent
---@return string[] paths
local function by_meaning(question, agent)
  local result, paths = agent:call("semantic_search", { query = question }), {}
  assert(not result.is_error, result.text)
  for path in ("\n\n" .. result.text):gmatch("\n\n(%S+):%d+%-%d+%f[\n]") do
    table.insert(paths, path)
  end
  return paths
end

---@param paths string[]
---@param right table<string, true>
---@return number rank of the first that is right
local function rank_in(paths, right)
  for rank, path in ipairs(paths) do
    if right[path] then
      return rank
    end
  end
  return math.huge
end

moonlet.command({
  name = "search-eval",
  run = function(path, agent)
    local ranks, report = {}, { "meaning  grep" }
    for files, question in assert(moonlet.fs.read(path)):gmatch("%f[^\n]([^#\t\n]+)\t([^\n]+)") do
      local right = lists.set(files)
      local rank = { rank_in(by_meaning(question, agent), right), rank_in(by_keywords(question), right) }
      table.insert(ranks, rank)
      table.insert(report, ("%7g %5g  %s"):format(rank[1], rank[2], question))
    end
    for _, top in ipairs({ 1, 5 }) do
      local function count(is_by_meaning, is_by_grep)
        return #lists.filter(ranks, function(rank)
          return (rank[1] <= top) == is_by_meaning and (rank[2] <= top) == is_by_grep
        end)
      end
      local line = "top %d of %d questions: both %d, only meaning %d, only grep %d, neither %d"
      local counts = { count(true, true), count(true, false), count(false, true), count(false, false) }
      table.insert(report, line:format(top, #ranks, table.unpack(counts)))
    end
    return table.concat(report, "\n")
  end,
})
