-- Going on with another session: a stored one, a copy of one, or a new one.

local listing = require("session.listing")
local sessions = require("session.store")

local fs, json = moonlet.fs, moonlet.json

local MAX_OFFERED = 200
local COPY_BYTES = 1024 * 1024
local ID_BYTES = 6

local switch = {}

---@param found session.Stored[]
---@return session.Stored?, string?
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
---@return session.Stored? session
---@return string? why neither, if the folder has no session
function switch.choose(id, current)
  if id and id ~= "" then
    return sessions.find(id)
  end
  local asks, found = id and moonlet.term.interactive, {}
  for _, session in ipairs((sessions.list({ limit = asks and MAX_OFFERED or current and 2 or 1 }))) do
    found[#found + 1] = not (current and session.id == current.id) and session or nil
  end
  if asks and found[1] then
    return pick(found)
  end
  return found[1]
end

---A log never moves the workspace: --yolo and --trust were meant for the folder that the user is in.
---@param session session.Stored
---@return moonlet.Agent?, string?
function switch.open(session)
  local agent, why = moonlet.agent({ resume = session.path })
  if not agent then
    local is_held = why and why:find("in use", 1, true)
    return nil, is_held and ("%s; /fork %s goes on in a copy"):format(why, session.id) or why
  end
  local workspace = moonlet.paths.workspace
  local origin = require("session.folder").remember(agent, session.cwd or workspace)
  if origin ~= workspace then
    warn(
      ("this session worked in %s, and goes on in %s; --dir or /cwd takes it back"):format(origin, workspace)
    )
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
  return agent and { text = "Resumed " .. listing.line(session), agent = agent }, problem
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

---Copies a log under a new header. The copy gets its name only when it is whole.
---@param session session.Stored
---@param id string
---@param path string
---@return boolean?, string?
local function copy(session, id, path)
  local source <close>, why = fs.open(session.path)
  if not source then
    return nil, why
  end
  local header = json.decode(source:read("line") or "")
  if type(header) ~= "table" or header.type ~= "session" then
    return nil, session.path .. " has no header; /inspect shows what is wrong with it"
  end
  header.id, header.time, header.forked_from = id, moonlet.now(), session.id
  local partial = path .. ".part"
  local _ <close> = moonlet.defer(function()
    fs.remove(partial)
  end)
  ---@type string?
  local chunk = json.encode(header) .. "\n"
  while chunk and not why do
    why = select(2, fs.write(partial, chunk, { append = true, private = true }))
    if not why then
      chunk, why = source:read(COPY_BYTES)
    end
  end
  if why then
    return nil, why
  end
  return os.rename(partial, path)
end

---@param id string
---@param current moonlet.Agent
---@return any, string?
function switch.fork(id, current)
  local session, failure = listing.meant(id, current)
  if not session then
    return failure
  elseif moonlet.settings.no_session then
    return { text = "a fork is a stored copy, which --no-session rules out", is_error = true, kind = "usage" }
  end
  local new_id = moonlet.random(ID_BYTES)
  local path = ("%s/%s.jsonl"):format(moonlet.paths.sessions, new_id)
  local copied, why = copy(session, new_id, path)
  if not copied then
    return nil, "can't fork the session: " .. why
  end
  local agent, problem = switch.open(sessions.at(path))
  if not agent then
    fs.remove(path)
    return nil, problem
  end
  local text = ("This is session %s, a copy of %s."):format(new_id, session.id)
  return { text = text, agent = agent, details = { id = new_id, forked_from = session.id } }
end

return switch
