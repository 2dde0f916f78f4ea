-- Searching notes and past sessions.

local Search = require("memory.search")
local facts = require("memory.facts")
local sessions = require("sessions.api")

local MAX_SESSIONS = 200
local MAX_SESSION_BYTES = 64 * 1024 * 1024
local MAX_NOTES_BYTES = 4 * 1024 * 1024
local MAX_RESULTS = 8

---@param session sessions.Stored
---@param visit fun(text: string, origin: string)
local function each_message(session, visit)
  local origin = ("session %s, %s"):format(session.id, os.date("%Y-%m-%d", math.floor(session.modified)))
  for entry in sessions.entries(session.path) do
    local is_said = entry.type == "reply" or (entry.type == "user" and not entry.source)
    if is_said and type(entry.text) == "string" and entry.text ~= "" then
      visit(entry.text, origin .. (entry.type == "user" and ", user" or ", agent"))
    end
  end
end

---@param agent moonlet.Agent
---@param visit fun(text: string, origin: string)
local function each_note(agent, visit)
  for _, scope in ipairs(facts.SCOPES) do
    local path = facts.path(scope)
    local real = moonlet.fs.resolve(path)
    local may_read = scope ~= "project"
      or real == path
      or require("project.api").imports.may_read(real, path, agent)
    local text = may_read and require("std.text_file").read(path, MAX_NOTES_BYTES) or ""
    for line in text:gmatch("[^\n]+") do
      visit(line:gsub("^%s*[-*] ", ""), scope .. " note")
    end
  end
end

---Newest session first.
---@param agent moonlet.Agent
---@param visit fun(text: string, origin: string)
---@return boolean is_whole false if a limit left sessions out
local function each_past_message(agent, visit)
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
  local search = Search.new(query)
  local function visit(text, origin)
    search:consider(text, origin)
  end
  each_note(agent, visit)
  local is_whole = each_past_message(agent, visit)

  local lines = {}
  for index, match in ipairs(search:best(MAX_RESULTS)) do
    lines[index] = ("[%s] %s"):format(match.origin, match.excerpt)
  end
  if not lines[1] then
    lines[1] = "Nothing in the notes or in past sessions matches."
  end
  if not is_whole then
    local limits = "[Only the newest sessions were searched: at most %d, or %d MiB.]"
    table.insert(lines, limits:format(MAX_SESSIONS, MAX_SESSION_BYTES >> 20))
  end
  return table.concat(lines, "\n")
end
