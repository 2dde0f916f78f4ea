-- What an error from a model's server means.
--
-- Statuses mislead: a 429 can mean an empty balance, and a 500 a prompt that is too long. So the server's words are
-- read first.

local waits = require("recovery.waits")

-- Fragments of error bodies, in lower case.
local BILLING = {
  "insufficient_quota",
  "credit_balance_exhausted",
  "spend_limit",
  "usage_limit_exceeded",
  "credit balance is too low",
  "insufficient balance",
  "insufficient credits",
  "billing_error",
  "arrearage",
  "exceeded_current_quota_error",
  "limit: 0,",
  'limit: 0"',
  "limit: 0\\n",
  "perday",
  "余额不足",
}
local THROTTLE =
  { "rate limit", "rate_limit", "too many requests", "#token-limit", "resource_exhausted", "slow_down" }
local OVERFLOW = {
  "context_length_exceeded",
  "context window",
  "maximum context length",
  "exceed context limit",
  "exceed the configured limit",
  "prompt is too long",
  "prompt too long",
  "request_too_large",
  "prompt exceeds max length",
  "exceeds the maximum number of tokens",
  "range of input length",
  "exceeded model token limit",
  "max_prompt_tokens",
  "maximum allowed input length",
  "max_seq_len",
  "reduce the length of the messages",
  "no user query found in messages",
  "exceeds the available context size",
  "exceed_context_size_error",
  "maximum model length",
  "than the context length",
  "maximum prompt length",
  "model's context length",
  "too many tokens",
  "token limit exceeded",
  "context size has been exceeded",
  "input is too long",
}
---A chat template has refused the conversation. llama.cpp says so with a 500, but would say it again.
local TEMPLATE = { "jinja exception", " in source:", "templateerror", "must alternate", "--jinja flag" }
local REASONING = {
  "bound to a different conversation",
  "encrypted_content",
  "encrypted content",
  "signature",
  "`thinking` block",
  "thinking block",
  "`redacted_thinking`",
  "reasoning_content",
  "reasoning_details",
  "'reasoning' item",
  "type 'reasoning'",
}
local IMAGE = { "image", "multimodal", "multi-modal", " vision" }
local AUTH =
  { "authentication_error", "permission_error", "invalid_api_key", "api key not valid", "api_key_invalid" }
local INVALID = { "invalid_request", "invalid_prompt", "not_found", "policy", "content_filter" }

---Zhipu's and MiniMax's error codes.
local CODES = {
  ["1113"] = "billing",
  ["1308"] = "billing",
  ["1008"] = "billing",
  ["1261"] = "overflow",
  ["1004"] = "auth",
}
---These statuses mean what they say, unless the balance is empty.
local STATUSES = { [401] = "auth", [403] = "auth", [413] = "overflow", [429] = "transient" }

local server_errors = {}

---@param status? integer
---@param code string
---@param text string the body, in lower case
---@return string kind
local function kind_of(status, code, text)
  ---@param fragments string[]
  local function says(fragments)
    for _, fragment in ipairs(fragments) do
      if text:find(fragment, 1, true) then
        return true
      end
    end
    return false
  end
  -- DashScope words its per-minute throttle like an empty balance.
  if status == 402 or CODES[code] == "billing" or says(BILLING) and not says({ "#token-limit" }) then
    return "billing"
  elseif STATUSES[status] then
    return STATUSES[status]
  elseif says(THROTTLE) then
    return "transient"
  elseif
    says(OVERFLOW)
    or CODES[code] == "overflow"
    or says({ "max_tokens" }) and says({ "is too large" })
    or says({ "exceeds the limit of" })
      and says({ "prompt", "input", "token count" })
      and not says({ "image", "tools" })
  then
    return "overflow"
  elseif says(AUTH) or CODES[code] == "auth" then
    return "auth"
  elseif says({ "image input is not supported" }) then
    -- llama.cpp says this with a 500.
    return "image"
  elseif says(TEMPLATE) then
    return "invalid"
  elseif status and (status == 408 or status == 409 or status >= 500) then
    return "transient"
  elseif says(REASONING) then
    return "reasoning"
  elseif says(IMAGE) then
    return "image"
  elseif says({ "tool_use_failed" }) then
    -- The model wrote a malformed call, and may do better next time.
    return "transient"
  end
  return (status or says(INVALID)) and "invalid" or "transient"
end

---@param reported moonlet.ServerError
---@return string kind "transient", "overflow", "auth", "billing", "image", "reasoning" or "invalid"
---@return number? retry_after the seconds that the server asks us to wait
function server_errors.judge(reported)
  ---@param name string
  ---@return string?
  local function header(name)
    local value = reported.headers and reported.headers[name]
    return value and tostring(value):match("%S.*%f[%s\0]")
  end
  local text = reported.body:lower()
  local kind = kind_of(reported.status, reported.code, text)
  local asked = waits.in_headers(header("retry-after-ms"), header("retry-after"))
  if kind == "invalid" and header("x-should-retry") == "true" then
    kind = "transient"
  elseif kind == "transient" and header("x-should-retry") == "false" then
    kind = "invalid"
  elseif reported.status == 402 and asked then
    -- OpenRouter's way of saying that requests under way hold the balance.
    kind = "transient"
  end
  return kind, asked or waits.in_words(text)
end

return server_errors
