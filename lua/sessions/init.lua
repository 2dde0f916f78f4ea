-- --continue and --resume.

moonlet.setting({
  name = "continue",
  short = "c",
  type = "boolean",
  sources = { "flag" },
  description = "Continue this folder's latest session",
})
moonlet.setting({
  name = "resume",
  short = "r",
  optional = "^[%w_-]+$",
  placeholder = "ID",
  sources = { "flag" },
  description = "Continue a session, by id or prefix",
})

moonlet.on("open", function(event, proceed)
  local id = moonlet.settings.resume
  if not (id or moonlet.settings.continue) then
    return proceed(event)
  end
  local switch = require("sessions.switch")
  local session, why = switch.choose(id)
  if session then
    return switch.open(session)
  elseif why then
    return nil, why
  end
  warn("this folder has no session to continue, so this is a new one")
  return proceed(event)
end, { order = "base" })

-- This is outside the layers that would bring the old folder's prompt up to date piece by piece.
moonlet.on("run", function(event, proceed)
  local folders = moonlet.store.session_folders
  if folders and folders[event.agent] then
    require("sessions.folder").settle(event.agent)
  end
  return proceed(event)
end, { order = "workspace" })
