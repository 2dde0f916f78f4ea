-- PageRank over references: a file hands its rank to the names it mentions, and a name to the files that define it.

local pause = require("map.index").pause

local ROUNDS = 8
local DAMPING = 0.85
---The share of fresh rank that goes to the files in play, if there are any.
local FOCUS_SHARE = 0.7
local FOCUS_WEIGHT = 50
---References to lighter names are many, and change no rank that matters.
local MIN_WEIGHT = 0.004

---A plain word such as `new`, a name with many definitions, or a method's may well mean something else.
---@param name string
---@param definers integer
---@param is_outermost? boolean whether any of its definitions is not indented
---@return number
local function weight_of(name, definers, is_outermost)
  local weight = 0.05
  if name:find("%w_%w") or name:find("%l%u") then
    weight = 1
  elseif name:find("^%u") then
    weight = 0.5
  end
  return weight * (is_outermost and 1 or 0.2) / definers
end

---Files go by their index and names by an id, since lists of numbers take the least memory and time.
---@class map.Names
---@field ids table<string, integer>
---@field definers integer[][] for each name, the files that define it
---@field weights number[] for each name

---@param files map.File[]
---@param focus table<string, true> the paths and names in play
---@return map.Names
---@return table<integer, true?> in_play the files that are in focus, or define a name that is
local function collect_names(files, focus)
  local ids, definers, is_outermost, in_play = {}, {}, {}, {}
  for index, file in ipairs(files) do
    in_play[index] = focus[file.path]
    for name, indent in file.definitions:gmatch("(%S+) %d+: (%s?)[^\n]*\n") do
      local id = ids[name]
      if not id then
        id = #definers + 1
        ids[name] = id
        definers[id] = {}
      end
      local list = definers[id]
      if list[#list] ~= index then
        list[#list + 1] = index
      end
      is_outermost[id] = is_outermost[id] or indent == ""
      in_play[index] = in_play[index] or focus[name]
    end
  end
  local weights = {}
  for name, id in pairs(ids) do
    weights[id] = focus[name] and FOCUS_WEIGHT or weight_of(name, #definers[id], is_outermost[id])
  end
  return { ids = ids, definers = definers, weights = weights }, in_play
end

---@param files map.File[]
---@param names map.Names
---@return integer[][] mentions for each file, the names that it mentions
---@return number[] totals for each file, the weight of those
local function collect_mentions(files, names)
  local ids, weights = names.ids, names.weights
  local mentions, totals = {}, {}
  for index, file in ipairs(files) do
    local list = {}
    -- Starting from 1 keeps a file with one weak reference from handing it everything.
    local total = 1
    for word in file.words:gmatch("%S+") do
      local id = ids[word]
      if id and weights[id] >= MIN_WEIGHT then
        list[#list + 1] = id
        total = total + weights[id]
      end
    end
    mentions[index], totals[index] = list, total
    pause()
  end
  return mentions, totals
end

---@param count integer of the files
---@param in_play table<integer, true?>
---@return number[] ranks that each file gets anew in every round
local function fresh_ranks(count, in_play)
  local count_in_play = 0
  for _ in pairs(in_play) do
    count_in_play = count_in_play + 1
  end
  local share = count_in_play > 0 and FOCUS_SHARE or 0
  local fresh = {}
  for index = 1, count do
    fresh[index] = (1 - share) / count + (in_play[index] and share / count_in_play or 0)
  end
  return fresh
end

---@param files map.File[]
---@param focus table<string, true> the paths and names in play
---@return fun(file: integer, name: string): number score
return function(files, focus)
  local names, in_play = collect_names(files, focus)
  local ids, definers, weights = names.ids, names.definers, names.weights
  local mentions, totals = collect_mentions(files, names)
  local fresh = fresh_ranks(#files, in_play)
  local ranks = table.move(fresh, 1, #fresh, 1, {})

  -- What each name hands to each file that defines it.
  local flows = {}
  for _ = 1, ROUNDS do
    for id = 1, #definers do
      flows[id] = 0
    end
    for index, list in ipairs(mentions) do
      local part = DAMPING * ranks[index] / totals[index]
      for position = 1, #list do
        flows[list[position]] = flows[list[position]] + part
      end
      ranks[index] = fresh[index]
    end
    for id, list in ipairs(definers) do
      flows[id] = flows[id] * weights[id] / #list
      for position = 1, #list do
        ranks[list[position]] = ranks[list[position]] + flows[id]
      end
    end
    pause()
  end

  -- A name in focus beats all others, and the file's own rank orders the names that nobody mentions.
  return function(file, name)
    return (focus[name] and 1 or 0) + flows[ids[name]] + ranks[file] * (in_play[file] and 0.1 or 0.001)
  end
end
