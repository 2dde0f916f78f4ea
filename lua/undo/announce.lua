-- Telling the model that files were changed behind its back.
--
-- The message waits in a file until the session's next run, as /undo may be given while the session is closed.

local announce = {}

---The folder of all undo data.
---@return string
function announce.base()
  return (moonlet.settings.no_session and moonlet.paths.outputs or moonlet.paths.state) .. "/undo"
end

---@param session string its id
---@param text string
function announce.post(session, text)
  local path = ("%s/news/%s.txt"):format(announce.base(), session)
  local posted, why = moonlet.fs.write(path, text .. "\n", { append = true, private = true })
  if not posted then
    warn("the model can't be told of this: ", why)
  end
end

---@param agent moonlet.Agent
function announce.deliver(agent)
  local path = ("%s/news/%s.txt"):format(announce.base(), agent.id)
  local text = moonlet.fs.read(path)
  if text then
    agent:append({
      type = "user",
      source = "undo",
      text = text .. "Read those files again before you edit them.",
    })
    moonlet.fs.remove(path)
  end
end

return announce
