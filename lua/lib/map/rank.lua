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
  local is_compound = name:find("%w_%w") or name:find("%l%u")
  return (is_compound and 1 or name:find("^%u") and 0.5 or 0.05) * (is_outermost and 1 or 0.2) / definers
end

---@param files map.File[]
---@param focus table<string, true> the paths and names in play
---@return fun(file: integer, name: string): number score
return function(files, focus)
  local ids, definers, outermost, weights, in_play, in_play_count = {}, {}, {}, {}, {}, 0
  for index, file in ipairs(files) do
    in_play[index] = focus[file.path]
    for name, indent in file.definitions:gmatch("(%S+) %d+: (%s?)[^\n]*\n") do
      local id = ids[name] or #definers + 1
      local list = definers[id] or {}
      ids[name], definers[id], in_play[index] = id, list, in_play[index] or focus[name]
      list[#list + 1], outermost[id] = list[#list] ~= index and index or nil, outermost[id] or indent == ""
    end
    in_play_count = in_play_count + (in_play[index] and 1 or 0)
  end
  for name, id in pairs(ids) do
    weights[id] = focus[name] and FOCUS_WEIGHT or weight_of(name, #definers[id], outermost[id])
  end

  local mentions, totals, fresh, ranks = {}, {}, {}, {}
  local share = in_play_count > 0 and FOCUS_SHARE or 0
  for index, file in ipairs(files) do
    -- Starting from 1 keeps a file with one weak reference from handing it everything.
    local list, total = {}, 1
    for word in file.words:gmatch("%S+") do
      local id = ids[word]
      if id and weights[id] >= MIN_WEIGHT then
        list[#list + 1], total = id, total + weights[id]
      end
    end
    fresh[index] = (1 - share) / #files + (in_play[index] and share / in_play_count or 0)
    mentions[index], totals[index], ranks[index] = list, total, fresh[index]
    pause()
  end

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

  return function(file, name)
    return (focus[name] and 1 or 0) + flows[ids[name]] + ranks[file] * (in_play[file] and 0.1 or 0.001)
  end
end
