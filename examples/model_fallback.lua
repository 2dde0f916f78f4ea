-- When a model is still overloaded or unreachable after its retries, asks the next: `--fallback-model NAME`.

local fallbacks = moonlet.setting {
  name = "fallback_model",
  type = "list",
  placeholder = "NAME",
  description = "A model to ask when the first one fails",
}

moonlet.on("model", function(event, proceed)
  local reply = proceed(event)
  for _, name in ipairs(fallbacks) do
    if reply.kind == "transient" then
      moonlet.call("show", { type = "retry", text = ("%s; asking %s"):format(reply.text, name), seconds = 0 })
      event.model = event.agent:model(name)
      reply = proceed(event)
    end
  end
  return reply
end)
