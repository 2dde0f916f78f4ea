-- /sessions and /name.

local sessions = require("sessions.store")

local USUAL_COUNT = 20
local MAX_NAME_BYTES = 200
local NOT_STORED = "this session is not stored, because of --no-session"

local listing = {}

---@param session sessions.Stored
---@return string
function listing.line(session)
  return ("%s  %s  %s"):format(session.id, os.date("%Y-%m-%d %H:%M", session.modified // 1), session.title)
end

---The session that a read-only command means: the one named, or this one, or else the folder's latest.
---@param id? string
---@param agent moonlet.Agent
---@return sessions.Stored?, moonlet.Result?
function listing.meant(id, agent)
  local session, why
  if id and id ~= "" then
    session, why = sessions.find(id)
  elseif not agent.path and agent:entries({ last = 1, brief = true })[1] then
    why = NOT_STORED
  elseif agent.path and moonlet.fs.stat(agent.path) then
    session = sessions.at(agent.path)
  else
    session = sessions.list({ limit = 1 })[1]
    why = "this folder has no session yet"
  end
  if not session then
    return nil, { text = why, is_error = true, kind = "usage" }
  end
  return session
end

---@param text string
---@param agent moonlet.Agent
---@return moonlet.Result
function listing.sessions(text, agent)
  local all, count = false, nil
  for word in text:gmatch("%S+") do
    if word == "all" then
      all = true
    elseif word:find("^[1-9]%d*$") then
      count = tonumber(word)
    else
      return { text = "usage: /sessions [all] [COUNT]", is_error = true, kind = "usage" }
    end
  end
  local found, total = sessions.list({ all = all, limit = count or USUAL_COUNT })
  local lines = {}
  for index, session in ipairs(found) do
    local place = all and session.cwd and "  in " .. session.cwd or ""
    lines[index] = listing.line(session) .. place .. (session.id == agent.id and "  (this one)" or "")
  end
  if total == 0 and all then
    lines[1] = "There are no sessions."
  elseif total == 0 then
    lines[1] = "This folder has no sessions; /sessions all lists every folder's."
  elseif total > #found then
    local more = "%d older ones are left out; /sessions %s%d lists them too."
    lines[#lines + 1] = more:format(total - #found, all and "all " or "", total)
  end
  return {
    text = table.concat(lines, "\n"),
    details = { sessions = moonlet.json.array(found), total = total },
  }
end

---@param name string
---@param agent moonlet.Agent
---@return any, string?
function listing.name(name, agent)
  local problem
  if not agent.path then
    problem = NOT_STORED
  elseif not (moonlet.term.interactive or moonlet.fs.stat(agent.path)) then
    problem = "there is no session to name; pass --continue or --resume ID"
  elseif #name > MAX_NAME_BYTES then
    problem = ("a name may have at most %d bytes"):format(MAX_NAME_BYTES)
  end
  if problem then
    return { text = problem, is_error = true, kind = "usage" }
  elseif name == "" then
    return sessions.name(agent.path) or "This session has no name; /name NAME gives it one."
  end
  local named, why = sessions.rename(agent.path, name)
  return named and ('Session %s is now "%s".'):format(agent.id, name), why
end

return listing
