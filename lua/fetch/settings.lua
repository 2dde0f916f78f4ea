-- The settings of web search.

local sources = { "env", "config" }
moonlet.setting({
  name = "search_backend",
  choices = { "searxng", "brave" },
  sources = sources,
  description = "What web_search uses",
})
moonlet.setting({
  name = "search_url",
  env = { "SEARXNG_URL" },
  sources = sources,
  description = "The search server",
})
moonlet.setting({
  name = "search_key",
  env = { "BRAVE_API_KEY" },
  sources = sources,
  secret = true,
  description = "The key for Brave Search",
})
