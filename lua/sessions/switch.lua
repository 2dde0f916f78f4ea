-- Going on with another session: a stored one, or a new one.

local listing = require("sessions.listing")
local sessions = require("sessions.store")

local MAX_OFFERED = 200

local switch = {}

---@param found sessions.Stored[]
---@return sessions.Stored?, string?
local function pick(found)
  local choices = {}
  for index, session in ipairs(found) do
    choices[index] = listing.line(session)
  end
  local answer = moonlet.call("ask", { kind = "choice", question = "Which session?", choices = choices })
  for index, choice in ipairs(choices) do
    if choice == answer.text and not answer.is_error then
      return found[index]
    end
  end
  return nil, "no session was chosen"
end

---@param id? string none means the latest, and "" that the user picks one if there is a terminal
---@param current? moonlet.Agent whose own session is not a choice
---@return sessions.Stored? session
---@return string? why neither, if the folder has no session
function switch.choose(id, current)
  if id and id ~= "" then
    return sessions.find(id)
  end
  local asks = id and moonlet.term.interactive
  local limit = 1
  if asks then
    limit = MAX_OFFERED
  elseif current then
    limit = 2 -- the latest may be the current one
  end
  local found = {}
  for _, session in ipairs((sessions.list({ limit = limit }))) do
    if not (current and session.id == current.id) then
      table.insert(found, session)
    end
  end
  if asks and found[1] then
    return pick(found)
  end
  return found[1]
end

---A log never moves the workspace: --yolo and --trust were meant for the folder that the user is in.
---@param session sessions.Stored
---@return moonlet.Agent?, string?
function switch.open(session)
  local agent, why = moonlet.agent({ resume = session.path })
  if not agent then
    if why and why:find("in use", 1, true) then
      why = ("%s; /fork %s goes on in a copy"):format(why, session.id)
    end
    return nil, why
  end
  local workspace = moonlet.paths.workspace
  local origin = require("sessions.folder").remember(agent, session.cwd or workspace)
  if not require("sessions.folder").is_workspace(origin) then
    local warning = "this session worked in %s, and goes on in %s; --dir or /cwd takes it back"
    warn(warning:format(origin, workspace))
  end
  return agent
end

---@param id string
---@param current moonlet.Agent
---@return any, string?
function switch.resume(id, current)
  local session, why = switch.choose(id, current)
  if not session then
    return { text = why or "this folder has no other session", is_error = true, kind = "usage" }
  elseif session.id == current.id then
    return "That is this session."
  end
  local agent, problem = switch.open(session)
  if not agent then
    return nil, problem
  end
  require("models.api").keep_own(agent)
  return { text = "Resumed " .. listing.line(session), agent = agent }
end

---@param text string
---@return any, string?
function switch.new(text)
  if text ~= "" then
    return { text = "usage: /new", is_error = true, kind = "usage" }
  end
  local agent, why = moonlet.agent()
  return agent and { text = "This is a new session.", agent = agent }, why
end

return switch
