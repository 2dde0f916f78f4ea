-- The settings of the search by meaning.

moonlet.setting({
  name = "embedding_model",
  placeholder = "[PROVIDER/]NAME",
  description = "Turns on search by meaning, which sends the project's text to this model",
})
moonlet.setting({
  name = "embedding_url",
  placeholder = "URL",
  description = "Its server, if that is neither a provider's nor the chat model's",
})
moonlet.setting({
  name = "embedding_key",
  sources = { "env", "config" },
  secret = true,
  description = "The key for embedding_url",
})
