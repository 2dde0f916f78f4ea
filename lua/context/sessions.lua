-- The commands that list, switch, name, export and check sessions.

if not require("profile").includes("coding") then
  return
end

local COMPLETIONS = 20

---@return string[]
local function recent_ids()
  local ids = {}
  for index, session in ipairs((require("session.store").list({ limit = COMPLETIONS }))) do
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

define("session.listing", {
  name = "sessions",
  usage = "[all] [COUNT]",
  description = "List this folder's sessions, or every folder's.",
})
define("session.switch", {
  name = "resume",
  usage = "[ID]",
  complete = recent_ids,
  description = "Go on with another session.",
})
define("session.switch", {
  name = "new",
  aliases = { "clear", "reset" },
  description = "Start a new session.",
})
define("session.fork", {
  name = "fork",
  usage = "[ID]",
  complete = recent_ids,
  description = "Go on in a copy of this session, or of another.",
})
define("session.listing", { name = "name", usage = "[NAME]", description = "Name this session." })
define("session.export", {
  name = "export",
  usage = "[ID] [md|html] [FILE|-]",
  description = "Write a session out as Markdown or HTML.",
})
define("session.inspect", {
  name = "inspect",
  usage = "[ID]",
  complete = recent_ids,
  description = "Check a stored session, without changing it.",
})
define("session.folder", {
  name = "cwd",
  usage = "[FOLDER]",
  description = "Show the workspace, or move to another.",
})
