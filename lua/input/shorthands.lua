-- `!command` and `@path`, and the path of a picture, in any line that the user has typed.

moonlet.on("input", function(event, proceed)
  local is_typed = not (event.source or event.agent.options.parent)
  if is_typed and event.text:find("^!%s*[^%s![]") then
    return require("input.shell")(event.agent, event.text:match("^!%s*(.*)"))
  elseif is_typed and (event.text:find("@", 1, true) or event.text:find("%.[gjpwGJPW]%a%a")) then
    require("front.mentions").attach(event.agent, event.text, event)
  end
  return proceed(event)
end, { order = "shorthands" })
