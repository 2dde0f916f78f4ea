-- The model, from the settings.

moonlet.setting({
  name = "model",
  short = "m",
  env = { "LLM_MODEL" },
  placeholder = "NAME",
  description = "The model",
})
moonlet.setting({
  name = "base_url",
  env = { "LLM_BASE_URL" },
  placeholder = "URL",
  description = "The model's server",
})
moonlet.setting({
  name = "api",
  choices = { "chat", "responses", "messages" },
  description = "The server's protocol",
})
moonlet.setting({
  name = "api_key",
  env = { "LLM_API_KEY" },
  secret = true,
  placeholder = "KEY",
  description = "Its key",
})
moonlet.setting({
  name = "context_window",
  type = "integer",
  minimum = 1,
  description = "The model's window, in tokens",
})

moonlet.on("choose", function(event)
  local settings = moonlet.settings
  if not settings.base_url then
    return nil, "no model is set up; pass --base-url and --model, or set LLM_BASE_URL and LLM_MODEL"
  end
  return {
    name = event.name or event.agent.options.model or settings.model or "default",
    api = settings.api or "chat",
    base_url = settings.base_url,
    api_key = settings.api_key,
    window = settings.context_window,
  }
end, { order = -100 })
