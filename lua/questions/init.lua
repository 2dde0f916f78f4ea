-- Questions to the user on the terminal, and sharing that terminal with other programs.

if not moonlet.term.stderr then
  return
end

moonlet.on("signal", function(signal, proceed)
  if moonlet.store.screen and (signal.name == "WINCH" or signal.name == "CONT") then
    require("front.terminal.focus").recover()
  end
  return proceed(signal)
end)

if not moonlet.term.interactive then
  return
end

moonlet.on("ask", function(event)
  return require("questions.ask")(event)
end, { order = "base" })

moonlet.on("process", function(options, proceed)
  if not options.terminal then
    return proceed(options)
  end
  return require("front.terminal.focus").lend(function()
    return proceed(options)
  end)
end, { order = "base" })
