-- A project's definitions and mentions, dealt into shards by name. A large project has a million names, and only
-- those of one shard are in memory at a time.

local index = require("map.index")

local SOURCE_BYTES_PER_SHARD = 2 * 1024 * 1024
local MAX_SHARDS = 499
---How many lines all shards together gather before they are spooled, of each kind.
local GATHERED_LINES = 12000

---A line that is a number says from which file the lines after it are.
---@class map.Lines
---@field spooled map.Spooled
---@field gathered (string|integer)[]
---@field file? integer

---@class map.Shard
---@field definitions map.Lines see `definitions.of`
---@field mentions map.Lines

local shards = {}

---@param spool map.Spool
---@param lines map.Lines
local function flush(spool, lines)
  if lines.gathered[1] then
    spool:add(lines.spooled, table.concat(lines.gathered, "\n") .. "\n")
    lines.gathered = {}
  end
end

---@param sources map.Sources
---@param focus table<string, true> the paths and names in play
---@param spool map.Spool
---@return map.Shard[]
---@return table<integer, true?> in_play the files that are in focus, or define a name that is
function shards.deal(sources, focus, spool)
  local count = math.min(sources.bytes // SOURCE_BYTES_PER_SHARD | 1, MAX_SHARDS)
  local most = GATHERED_LINES // count
  local all, in_play = {}, {}
  for number = 1, count do
    all[number] =
      { definitions = { spooled = {}, gathered = {} }, mentions = { spooled = {}, gathered = {} } }
  end
  local function add(kind, file, name, line)
    local a, b, c = name:byte(-3, -1)
    local hash = #name + 31 * a + 977 * (b or 0) + 7919 * (c or 0) + 131 * name:byte(#name // 2 + 1)
    local lines = all[hash % count + 1][kind]
    local gathered = lines.gathered
    if lines.file ~= file then
      gathered[#gathered + 1], lines.file = file, file
    end
    gathered[#gathered + 1] = line
    if #gathered > most then
      flush(spool, lines)
    end
  end
  index.each(sources, function(file, number)
    in_play[number] = focus[file.path]
    for line, name in file.definitions:gmatch("(([%a_$\128-\255]%S*) %d+: [^\n]*)\n") do
      in_play[number] = in_play[number] or focus[name]
      add("definitions", number, name, line)
    end
    for word in file.words:gmatch("[%a_\128-\255]%S*") do
      add("mentions", number, word, word)
    end
  end)
  for _, shard in ipairs(all) do
    flush(spool, shard.definitions)
    flush(spool, shard.mentions)
  end
  return all, in_play
end

---@param spool map.Spool
---@param lines map.Lines
---@param visit fun(file: integer, name: string, rest: string)
function shards.each(spool, lines, visit)
  local file = 0
  for text in spool:texts(lines.spooled) do
    for first, rest in text:gmatch("(%S+) ?([^\n]*)\n") do
      local number = rest == "" and tonumber(first, 10)
      if number then
        file = number
      else
        visit(file, first, rest)
      end
    end
  end
  index.pause()
end

return shards
