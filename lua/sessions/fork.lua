-- /fork: going on in a copy of a session.

local listing = require("sessions.listing")
local sessions = require("sessions.store")
local switch = require("sessions.switch")

local fs, json = moonlet.fs, moonlet.json

local COPY_BYTES = 1024 * 1024
local ID_BYTES = 6

local fork = {}

---Copies a log under a new header. The copy gets its name only when it is whole.
---@param session sessions.Stored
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
function fork.fork(id, current)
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
  require("models.api").keep_own(agent, session.id == current.id and current or nil)
  local text = ("This is session %s, a copy of %s."):format(new_id, session.id)
  return { text = text, agent = agent, details = { id = new_id, forked_from = session.id } }
end

return fork
