-- `moonlet /web`: the work panel, in a browser.

moonlet.command({
  name = "web",
  usage = "[PORT]",
  group = "Connect",
  description = "Work in a browser.",
  run = function()
    local usage = "usage: start `moonlet /web [PORT]` from the shell; -c goes on with the latest session"
    return { text = usage, is_error = true, kind = "usage" }
  end,
})

-- A front end of its own, since a command's budgets, such as --timeout, would span all prompts.
moonlet.on("main", function(event, proceed)
  local port = table.concat(event.words, " "):match("^/web%f[%s\0]%s*(.*)")
  if not port or event.problem or event.failures[1] then
    return proceed(event)
  end
  moonlet.store.is_conversing = true
  event.problem = require("panel.server")(port)
  return event.problem and proceed(event) or 0
end, { order = "inner" })
