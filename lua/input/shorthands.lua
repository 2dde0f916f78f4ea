-- `!command` and `@path`, in any line that the user has typed.

moonlet.on("input", function(event, proceed)
  local is_typed = not (event.source or event.agent.options.parent)
  if is_typed and event.text:find("^!%s*[^%s![]") then
    return require("input.shell")(event.agent, event.text:match("^!%s*(.*)"))
  elseif is_typed and event.text:find("@", 1, true) then
    require("front.mentions").attach(event.agent, event.text, event)
  end
  return proceed(event)
end, { order = "shorthands" })
