-- PageRank, a shard at a time: a file hands its rank to the names it mentions, and a name to the files that define it.

local Spool = require("map.spool")
local pause = require("map.index").pause
local shards = require("map.shards")

local ROUNDS = 8
local DAMPING = 0.85
---The share of fresh rank that goes to the files in play, if there are any.
local FOCUS_SHARE = 0.7
local FOCUS_WEIGHT = 50
---References to lighter names are many, and change no rank that matters.
local MIN_WEIGHT = 0.004
---A name that is both defined and mentioned: itself, its weight, and the files that define and that mention it.
---A list of files is a string with one character for each, which takes the least memory and time.
local LINK = "s4ns4s4"
local LINKS_AT_ONCE = 500
---Three characters of Chinese, Japanese or Korean, which join words with no sign.
local CJK_COMPOUND = ("[\227-\237].."):rep(3)

---A plain word such as `new`, a name with many definitions, or a method's may well mean something else.
---@param name string
---@param definers integer
---@param is_outermost? boolean whether any of its definitions is not indented
---@return number
local function weight_of(name, definers, is_outermost)
  local weight = 0.05
  if name:find("[^_]_[^_]") or name:find("%l%u") or name:find(CJK_COMPOUND) then
    weight = 1
  elseif name:find("^[%u\128-\255]") then
    weight = 0.5
  end
  return weight * (is_outermost and 1 or 0.2) / definers
end

---@param spool map.Spool
---@param shard map.Shard
---@param focus table<string, true> the paths and names in play
---@param totals number[] for each file, the weight of the names that it mentions; this adds the shard's
---@return map.Spooled links
local function link(spool, shard, focus, totals)
  local definers, is_outermost = {}, {}
  shards.each(spool, shard.definitions, function(file, name, rest)
    local list, mark = definers[name] or "", utf8.char(file)
    definers[name] = list:sub(-#mark) == mark and list or list .. mark
    is_outermost[name] = is_outermost[name] or rest:find("^%d+: %S") ~= nil or nil
  end)
  local names, weights, mentioners = {}, {}, {}
  shards.each(spool, shard.mentions, function(file, name)
    if definers[name] and not weights[name] then
      weights[name] = focus[name] and FOCUS_WEIGHT
        or weight_of(name, utf8.len(definers[name]) or 1, is_outermost[name])
      names[#names + 1] = weights[name] >= MIN_WEIGHT and name or nil
    end
    if (weights[name] or 0) >= MIN_WEIGHT then
      mentioners[name] = (mentioners[name] or "") .. utf8.char(file)
      totals[file] = totals[file] + weights[name]
    end
  end)
  local links, packed = {}, {}
  for position, name in ipairs(names) do
    packed[#packed + 1] = LINK:pack(name, weights[name], definers[name], mentioners[name])
    if #packed == LINKS_AT_ONCE or position == #names then
      spool:add(links, table.concat(packed))
      packed = {}
    end
  end
  return links
end

---@param spool map.Spool
---@param links map.Spooled
---@param parts number[] what each file hands on, for each unit of weight
---@param visit fun(name: string, flow: number, definers: string) gets what a name hands to each file that defines it
local function each_flow(spool, links, parts, visit)
  for text in spool:texts(links) do
    local at = 1
    while at <= #text do
      local name, weight, definers, mentioners, after = LINK:unpack(text, at)
      local sum = 0
      for _, file in utf8.codes(mentioners) do
        sum = sum + parts[file]
      end
      visit(name, sum * weight / utf8.len(definers), definers)
      at = after
    end
  end
  pause()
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

---Gives `visit` every definition with its score, in no useful order.
---@param sources map.Sources
---@param focus table<string, true> the paths and names in play
---@param visit fun(file: integer, text: string, score: number) the text is `LINE: SIGNATURE`
return function(sources, focus, visit)
  local spool <close> = Spool.new()
  local all, in_play = shards.deal(sources, focus, spool)
  local count = #sources.keys
  local totals, links = {}, {}
  for file = 1, count do
    -- Starting from 1 keeps a file with one weak reference from handing it everything.
    totals[file] = 1
  end
  for number, shard in ipairs(all) do
    links[number] = link(spool, shard, focus, totals)
  end

  local fresh = fresh_ranks(count, in_play)
  local ranks, parts = table.move(fresh, 1, count, 1, {}), {}
  local function hand_on(_, flow, definers)
    for _, file in utf8.codes(definers) do
      ranks[file] = ranks[file] + flow
    end
  end
  for _ = 1, ROUNDS do
    for file = 1, count do
      parts[file], ranks[file] = DAMPING * ranks[file] / totals[file], fresh[file]
    end
    for _, list in ipairs(links) do
      each_flow(spool, list, parts, hand_on)
    end
  end

  for number, shard in ipairs(all) do
    local flows = {}
    each_flow(spool, links[number], parts, function(name, flow)
      flows[name] = flow
    end)
    -- A name in focus beats all others, and the file's own rank orders the names that nobody mentions.
    shards.each(spool, shard.definitions, function(file, name, text)
      local own = ranks[file] * (in_play[file] and 0.1 or 0.001)
      visit(file, text, (focus[name] and 1 or 0) + (flows[name] or 0) + own)
    end)
  end
end
