-- Runs a line that begins with a slash as a command.

local slash = require("front.slash")

moonlet.on("input", function(event, proceed)
  local name, text = slash.parse(event.text)
  if not name then
    return proceed(event)
  end
  local command = slash.find(name)
  if not command then
    local names = {}
    for index, known in ipairs(moonlet.list("command")) do
      names[index] = "/" .. known.name
    end
    local suggestion = moonlet.text.suggest("/" .. name, names)
    local problem = ("unknown command /%s%s"):format(name, suggestion ~= "" and suggestion or "; see /help")
    return { text = problem, is_error = true, kind = "usage" }
  end
  local result, why = command.run(text or "", event.agent)
  return result == nil and why == nil and "" or result, why
end, { order = "commands" })
