-- Modes: which calls pass without asking.

moonlet.setting({
  name = "mode",
  default = "default",
  choices = { "default", "yolo" },
  shortcuts = { yolo = "yolo", y = "yolo" },
  description = "What may run without asking",
})

moonlet.on("permit", function(call)
  return (call.access.readonly or moonlet.settings.mode == "yolo") and "allow" or "ask"
end, { order = -100 })
