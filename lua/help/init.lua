-- /help, --help and --version.

moonlet.setting({
  name = "help",
  short = "h",
  type = "boolean",
  sources = { "flag" },
  description = "Show this help",
})
moonlet.setting({
  name = "version",
  short = "V",
  type = "boolean",
  sources = { "flag" },
  description = "Show the version",
})

moonlet.command({
  name = "help",
  usage = "[COMMAND|TOPIC]",
  group = "General",
  description = "List commands and keys, or show a manual page.",
  complete = function()
    return require("help.text").topics()
  end,
  run = function(topic)
    return require("help.text").topic(topic)
  end,
})

moonlet.on("main", function(event, proceed)
  if not (moonlet.settings.help or moonlet.settings.version) then
    return proceed(event)
  end
  local text = moonlet.settings.help and require("help.text").options() or "moonlet " .. moonlet.version
  moonlet.stdio():write(text .. "\n")
  return 0
end, { order = "outer" })
