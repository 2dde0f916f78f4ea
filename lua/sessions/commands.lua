-- The commands that list, switch, name, export and check sessions.

local COMPLETIONS = 20

---@return string[]
local function recent_ids()
  local ids = {}
  for index, session in ipairs((require("sessions.store").list({ limit = COMPLETIONS }))) do
    ids[index] = session.id
  end
  return ids
end

---@param module string has a function of the command's name
---@param command table
local function define(module, command)
  command.group = "Session"
  command.run = function(text, agent)
    return require(module)[command.name](text, agent)
  end
  moonlet.command(command)
end

define("sessions.listing", {
  name = "sessions",
  usage = "[all] [COUNT]",
  description = "List this folder's sessions, or every folder's.",
})
define("sessions.switch", {
  name = "resume",
  usage = "[ID]",
  complete = recent_ids,
  description = "Go on with another session.",
})
define("sessions.switch", {
  name = "new",
  aliases = { "clear", "reset" },
  description = "Start a new session.",
})
define("sessions.fork", {
  name = "fork",
  usage = "[ID]",
  complete = recent_ids,
  description = "Go on in a copy of this session, or of another.",
})
define("sessions.listing", { name = "name", usage = "[NAME]", description = "Name this session." })
define("sessions.export", {
  name = "export",
  usage = "[ID] [md|html] [FILE|-]",
  description = "Write a session out as Markdown or HTML.",
})
define("sessions.inspect", {
  name = "inspect",
  usage = "[ID]",
  complete = recent_ids,
  description = "Check a stored session, without changing it.",
})
define("sessions.folder", {
  name = "cwd",
  usage = "[FOLDER]",
  description = "Show the workspace, or move to another.",
})
