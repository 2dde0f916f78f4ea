-- A desktop notice when a long run ends, and when moonlet needs an answer.

local patience = moonlet.setting {
  name = "notify_after",
  type = "number",
  default = 20,
  description = "Notify when a run took this many seconds",
}

---@param text string
local function notify(text)
  text = moonlet.text.clip(moonlet.text.masked(text), 200)
  local script = 'on run words\ndisplay notification (item 1 of words) with title "moonlet"\nend run'
  local argv = moonlet.os == "macos" and { "osascript", "-e", script, "--", text }
    or { "notify-send", "--", "moonlet", text }
  local _, why = require("std.child").run { argv = argv, timeout = 5 }
  if why then
    warn("no desktop notice: " .. why)
  end
end

moonlet.on("run", function(event, proceed)
  local started = moonlet.now()
  local outcome = proceed(event)
  if not event.agent.options.parent and moonlet.now() - started >= patience then
    notify(outcome.error or outcome.text)
  end
  return outcome
end)

moonlet.on("ask", function(question, proceed)
  if moonlet.term.interactive then
    notify(question.question or question.call.name .. " needs your approval")
  end
  return proceed(question)
end)
