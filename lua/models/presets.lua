-- The providers. A script may add to this table or change it; `docs/models.md` explains the fields
-- that are for users.
--
-- A key that is bound to a region works only at one of `base_url` and `other_urls`.
-- With nothing configured, the one of lowest `rank` whose key is set is used.

local FREE = { input = 0, output = 0 }
local ENABLED, DISABLED = { thinking = { type = "enabled" } }, { thinking = { type = "disabled" } }

---@param rank integer
---@param path string
---@return table
local function glm(rank, path)
  return {
    rank = rank,
    base_url = "https://api.z.ai" .. path,
    other_urls = { "https://open.bigmodel.cn" .. path },
    key_variables = { "ZAI_API_KEY", "ZHIPU_API_KEY", "GLM_API_KEY" },
    model = "glm-5.4",
    body = { tool_stream = true },
    thinking_body = { thinking = { type = "enabled", clear_thinking = false } },
    no_thinking_body = DISABLED,
  }
end

---@type table<string, table>
return {
  anthropic = {
    rank = 1,
    api = "messages",
    base_url = "https://api.anthropic.com/v1",
    url_variables = { "ANTHROPIC_BASE_URL" },
    key_variables = { "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN" },
    model_variables = { "ANTHROPIC_MODEL" },
    header_variables = { ANTHROPIC_WORKSPACE_ID = "anthropic-workspace-id" },
    header_list_variable = "ANTHROPIC_CUSTOM_HEADERS",
    model = "claude-sonnet-5-6",
    max_output = 32000,
  },
  openai = {
    rank = 2,
    api = "responses",
    base_url = "https://api.openai.com/v1",
    url_variables = { "OPENAI_BASE_URL", "OPENAI_API_BASE" },
    key_variables = { "OPENAI_API_KEY" },
    model = "gpt-6.2-sol",
  },
  deepseek = {
    rank = 3,
    base_url = "https://api.deepseek.com",
    key_variables = { "DEEPSEEK_API_KEY" },
    model = "deepseek-flash",
    reasoning_field = "reasoning_content",
    thinking_body = ENABLED,
    no_thinking_body = DISABLED,
  },
  gemini = {
    rank = 4,
    base_url = "https://generativelanguage.googleapis.com/v1beta/openai",
    key_variables = { "GEMINI_API_KEY" },
    shared_key_variables = { "GOOGLE_API_KEY" },
    model = "gemini-4-hydrogen",
    default_call_extra = { google = { thought_signature = "skip_thought_signature_validator" } },
  },
  openrouter = {
    rank = 5,
    base_url = "https://openrouter.ai/api/v1",
    key_variables = { "OPENROUTER_API_KEY" },
    model = "openai/gpt-6.2-sol",
    max_output_field = "max_completion_tokens",
    effort_field = "reasoning.effort",
    session_header = "x-session-id",
    resells = true,
  },
  azure = {
    rank = 6,
    api = "responses",
    url_variables = { "AZURE_OPENAI_BASE_URL", "AZURE_OPENAI_ENDPOINT" },
    url_path = "/openai/v1",
    domains = { ".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com" },
    key_variables = { "AZURE_OPENAI_API_KEY" },
    key_header = "api-key",
    model = "gpt-6.2-sol",
  },
  glm = glm(7, "/api/paas/v4"),
  -- It has the same key variables, so it is used only when it is named.
  ["glm-coding"] = glm(13, "/api/coding/paas/v4"),
  qwen = {
    rank = 8,
    base_url = "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
    other_urls = { "https://dashscope.aliyuncs.com/compatible-mode/v1" },
    key_variables = { "DASHSCOPE_API_KEY" },
    model = "qwen4-max",
    max_output_field = "max_completion_tokens",
    thinking_body = { enable_thinking = true, preserve_thinking = true },
    no_thinking_body = { enable_thinking = false },
  },
  minimax = {
    rank = 9,
    api = "messages",
    base_url = "https://api.minimax.io/anthropic/v1",
    other_urls = { "https://api.minimaxi.com/anthropic/v1" },
    key_variables = { "MINIMAX_API_KEY" },
    model = "MiniMax-M4",
    max_output = 32000,
  },
  moonshot = {
    rank = 10,
    base_url = "https://api.moonshot.ai/v1",
    other_urls = { "https://api.moonshot.cn/v1" },
    key_variables = { "MOONSHOT_API_KEY" },
    model = "kimi-k3.1-pro",
    reasoning_field = "reasoning_content",
    no_thinking_body = DISABLED,
  },
  siliconflow = {
    rank = 11,
    base_url = "https://api.siliconflow.cn/v1",
    other_urls = { "https://api.siliconflow.com/v1" },
    key_variables = { "SILICONFLOW_API_KEY" },
    model = "deepseek-ai/DeepSeek-V4-Pro",
    thinking_body = { enable_thinking = true },
    no_thinking_body = { enable_thinking = false },
  },
  groq = {
    rank = 12,
    base_url = "https://api.groq.com/openai/v1",
    key_variables = { "GROQ_API_KEY" },
    model = "openai/gpt-oss-120b",
    max_output_field = "max_completion_tokens",
    replay_reasoning = false,
  },

  ollama = {
    is_local = true,
    base_url = "http://localhost:11434/v1",
    host_variable = "OLLAMA_HOST",
    price = FREE,
  },
  llamacpp = {
    is_local = true,
    base_url = "http://localhost:8080/v1",
    price = FREE,
    no_thinking_body = { chat_template_kwargs = { enable_thinking = false } },
  },
  vllm = {
    is_local = true,
    base_url = "http://localhost:8000/v1",
    price = FREE,
    no_thinking_body = { chat_template_kwargs = { enable_thinking = false } },
  },
  lmstudio = { is_local = true, base_url = "http://localhost:1234/v1", price = FREE },
}
