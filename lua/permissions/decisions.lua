-- Reading the audit back from the log, and /audit.

local places = require("project.api").places
local sessions = require("sessions.api")

local DEFAULT_COUNT, MAX_COUNT = 50, 10000
local USAGE = ("usage: /audit [COUNT], from 1 to %d"):format(MAX_COUNT)

local decisions = {}

---@param note table
---@return string
local function describe(note)
  local time = os.date("%H:%M:%S", math.floor(note.time))
  local subject = note.subject and " " .. places.shown(note.subject):gsub("%s+", " ") or ""
  local call = (note.agent and "subagent: " or "") .. note.tool .. subject
  local grounds = note.by .. (note.reason and ": " .. note.reason or "")
  return ("%s  %-5s  %s  (%s)"):format(time, note.decision, call, grounds)
end

---From the shell the session is always a new one, so the latest is meant.
---@param agent moonlet.Agent
---@return string? path
local function log_of(agent)
  if not agent.path or moonlet.fs.stat(agent.path) then
    return agent.path
  end
  local latest = sessions.list({ limit = 1 })[1]
  return latest and latest.path
end

---@param agent moonlet.Agent
---@param count integer
---@return string[] lines the last `count`
---@return integer total
function decisions.latest(agent, count)
  local path, last, total = log_of(agent), {}, 0
  if path then
    for entry in sessions.entries(path) do
      if entry.type == "note" and entry.kind == "permission" then
        total = total + 1
        last[total], last[total - count] = describe(entry), nil
      end
    end
  end
  return table.move(last, math.max(total - count, 0) + 1, total, 1, {}), total
end

---@param text string
---@param agent moonlet.Agent
---@return string|moonlet.Result
function decisions.command(text, agent)
  local count = text == "" and DEFAULT_COUNT or math.tointeger(tonumber(text))
  if not count or count < 1 or count > MAX_COUNT then
    return { text = USAGE, is_error = true, kind = "usage" }
  end
  local lines, total = decisions.latest(agent, count)
  if total == 0 then
    return agent.path and "No decisions yet." or "Nothing is stored with --no-session."
  elseif total > count then
    table.insert(lines, 1, ("The last %d of %d decisions; /audit COUNT shows more."):format(count, total))
  end
  return table.concat(lines, "\n")
end

return decisions
