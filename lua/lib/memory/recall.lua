-- Searching notes and past sessions, ranked by BM25.

local facts = require("memory.facts")
local sessions = require("session.store")

local MAX_SESSIONS = 200
local MAX_SESSION_BYTES = 64 * 1024 * 1024
local MAX_NOTES_BYTES = 4 * 1024 * 1024
local MAX_CANDIDATES = 5000
local MAX_RESULTS = 8
local MAX_TERMS = 16
local EXCERPT_BYTES = 400
---BM25's usual constants: how soon repeats stop counting, and how much length counts against a text.
local SATURATION, LENGTH_WEIGHT = 1.2, 0.75
local STOP_WORDS = " a an and are did do for how in is it of on or that the to was we what when which with "

---@class recall.Candidate
---@field origin string
---@field excerpt string
---@field length integer
---@field counts table<integer, integer?> by term
---@field order integer
---@field score? number

---A term matches at the start of a word, so that "deploying" finds "deployed".
---@param query string
---@return string[] patterns
local function terms_of(query)
  local terms, fallback, seen = {}, {}, {}
  for word in query:lower():gmatch("[%w\128-\255]+") do
    local stem = word:match("^(%a%a%a+)ing$")
      or word:match("^(%a%a%a+)e[ds]$")
      or word:match("^(%a%a%a+)s$")
      or word
    local list = STOP_WORDS:find(" " .. word .. " ", 1, true) and fallback or terms
    if not seen[stem] and #list < MAX_TERMS then
      seen[stem], list[#list + 1] = true, (stem:find("^%w") and "%f[%w]" or "") .. stem
    end
  end
  return terms[1] and terms or fallback
end

---@param text string
---@param position integer
---@return string
local function excerpt(text, position)
  local start = #text > EXCERPT_BYTES and math.max(position - EXCERPT_BYTES // 4, 1) or 1
  start = text:find("[^\128-\191]", start) or 1
  local part = moonlet.text.clip(text:sub(start, start + EXCERPT_BYTES + 4), EXCERPT_BYTES)
  return (start > 1 and "…" or "") .. part:gsub("%s+", " ") .. (start + #part <= #text and "…" or "")
end

---@param session session.Stored
---@param visit fun(text: string, origin: string)
local function each_message(session, visit)
  local origin = ("session %s, %s"):format(session.id, os.date("%Y-%m-%d", math.floor(session.modified)))
  for entry in sessions.entries(session.path) do
    local is_said = entry.type == "reply" or entry.type == "user" and not entry.source
    if is_said and type(entry.text) == "string" and entry.text ~= "" then
      visit(entry.text, origin .. (entry.type == "user" and ", user" or ", agent"))
    end
  end
end

---Calls `visit` with each note, and then each message, newest session first.
---@param agent moonlet.Agent
---@param visit fun(text: string, origin: string)
---@return boolean is_whole false if a limit left sessions out
local function each_text(agent, visit)
  for _, scope in ipairs(facts.SCOPES) do
    local path = facts.path(scope)
    local real = moonlet.fs.resolve(path)
    local may_read = scope ~= "project" or real == path or require("project_file").may_read(real, path, agent)
    for line in (may_read and require("text_file").read(path, MAX_NOTES_BYTES) or ""):gmatch("[^\n]+") do
      visit(line:gsub("^%s*[-*] ", ""), scope .. " note")
    end
  end
  local bytes = 0
  for index, session in ipairs(sessions.list({ limit = MAX_SESSIONS + 1 })) do
    if index > MAX_SESSIONS or bytes > MAX_SESSION_BYTES then
      return false
    elseif session.id ~= agent.id then
      bytes = bytes + (moonlet.fs.stat(session.path) or { size = 0 }).size
      local was_read, why = pcall(each_message, session, visit)
      if not was_read then
        warn(("session %s was not searched to its end: %s"):format(session.id, why))
      end
    end
  end
  return true
end

---@param query string
---@param agent moonlet.Agent
---@return string
return function(query, agent)
  ---@type recall.Candidate[], table<integer, integer?>
  local candidates, holders = {}, {}
  local terms, texts, total_length = terms_of(query), 0, 0
  local is_whole = each_text(agent, function(text, origin)
    texts, total_length = texts + 1, total_length + #text
    local lowered, counts, first, is_rare = text:lower(), {}, nil, false
    for index, term in ipairs(terms) do
      local position = lowered:find(term)
      if position then
        counts[index], holders[index] = select(2, lowered:gsub(term, "%0")), (holders[index] or 0) + 1
        first, is_rare = first or position, is_rare or holders[index] <= MAX_CANDIDATES // #terms
      end
    end
    -- A common word must not crowd out the texts that hold a rare one.
    if first and is_rare then
      local order = #candidates + 1
      candidates[order] =
        { origin = origin, excerpt = excerpt(text, first), length = #text, counts = counts, order = order }
    end
  end)

  for _, candidate in ipairs(candidates) do
    local damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * candidate.length * texts / total_length)
    candidate.score = 0
    for index = 1, #terms do
      local count, held = candidate.counts[index] or 0, holders[index] or 0
      local rarity = math.log(1 + (texts - held + 0.5) / (held + 0.5))
      candidate.score = candidate.score + rarity * count / (count + damping)
    end
  end
  table.sort(candidates, function(a, b)
    return a.score > b.score or a.score == b.score and a.order < b.order
  end)

  local lines = { not candidates[1] and "Nothing in the notes or in past sessions matches." or nil }
  for index = 1, math.min(#candidates, MAX_RESULTS) do
    lines[index] = ("[%s] %s"):format(candidates[index].origin, candidates[index].excerpt)
  end
  local limits = "[Only the newest sessions were searched: at most %d, or %d MiB.]"
  lines[#lines + 1] = not is_whole and limits:format(MAX_SESSIONS, MAX_SESSION_BYTES >> 20) or nil
  return table.concat(lines, "\n")
end
