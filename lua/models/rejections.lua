-- Reads why a server rejected a request, and proposes a mend. `models.mends` tries it.

local lists = require("std.lists")

---A reply needs about this many tokens to be of use.
local LEAST_CAP = 256
---What the kernel sends where the protocol demands a cap.
local DEFAULT_MESSAGES_CAP = 8192
---A number that is an upper bound, as opposed to a status or a date.
local BOUND = [[(?:[<>≤]=?|at most|up to|than|equal to|exceeds?|(?:maximum|limit)[a-z_ ]*|\[\d+,|\) to|between \d+ and)]]
  .. [[[\s:`'"(=]*\d+\b(?: \(exclusive)?]]
---The fields that a request can do without, the narrower first. `store` is not among them, since it guards privacy.
local OPTIONAL = {
  "reasoning.summary",
  "thinking.display",
  "thinking.clear_thinking",
  "stream_options",
  "prompt_cache_key",
  "cache_control",
  "tool_stream",
  "preserve_thinking",
  "enable_thinking",
  "chat_template_kwargs",
  "temperature",
  "include",
  "thinking",
  "reasoning",
}
local OTHER_SPELLINGS =
  { ["reasoning.summary"] = "summary|summaries", stream_options = "stream_options|include_usage" }
---Those that the kernel adds by itself.
local OF_THE_PROTOCOL = {
  chat = { stream_options = true },
  responses = { include = true, prompt_cache_key = true },
  messages = { cache_control = true },
}
local REFUSING =
  [[support|unknown|unrecogni|unexpected|invalid|extra|not (allowed|permitted|enabled)|does not match|must be verified]]
local CANNOT_REASON = [[not support (thinking|reasoning)]]
local OF_A_TEMPLATE = [[ in source:|templateerror|chat template says]]

---What servers say, and the dialect that they then take. The words are those of llama.cpp's templates, Ollama, vLLM,
---Mistral, DeepSeek, Bedrock, Gemini and OpenRouter.
local DIALECTS = {
  { [[length (of )?9\b|9 (alphanumeric )?char]], "short_ids", "ids of nine characters" },
  {
    [[single tool.call|only one tool.call|(multiple|parallel) tool.calls (are|is) not]],
    "single_calls",
    "one call to a reply",
  },
  {
    [[must alternate|should alternate|successive user|consecutive user|role '?user'? after role]],
    "alternation",
    "roles that alternate",
  },
  {
    [[system (role|messages?|prompts?) (is |are )?not supported|developer instruction is not|not support '?system]],
    "no_system",
    "the system prompt in the first message",
  },
  {
    [[not support (tools|tool.(use|call)|function.call)|(tools|tool.use|(tool|function).calling) (is|are) not (supported|enabled)]]
      .. [[|found that support tool|enable-auto-tool-choice|tools param requires]],
    "text_tools",
    "the tools described in the prompt",
  },
}

---@class models.Mend
---@field note string what is sent from now on, to follow "with"
---@field is_brief? boolean it is a guess, or holds back something that the user wants, so later runs try without it
---@field without? string[] paths of request fields
---@field fields? table of the model
---@field cap? integer on the reply
---@field effort? string it holds only while this is the effort that the user wants

---@class models.Rejection
---@field model moonlet.Model as it was sent
---@field kind string
---@field status? integer
---@field words string the server's, in lower case, without the model's name
---@field parameter string the field that the server blames, if it does
---@field says fun(pattern: string): boolean

---@param name string
---@param note string
---@return models.Mend
local function dialect(name, note)
  return { note = note, fields = { dialect = { [name] = true } }, is_brief = name == "text_tools" or nil }
end

---@param it models.Rejection
---@return models.Mend?
local function affordable_cap(it)
  local cap = tonumber(it.words:match("can only afford (%d+)"))
  if cap and cap >= LEAST_CAP and cap < (it.model.max_output or math.huge) then
    return { note = ("replies of at most %d tokens"):format(cap), cap = cap, is_brief = true }
  end
end

---@param words string
---@param sent integer
---@return integer cap the highest below `sent` that the words give as a bound; 0 if there is none
local function named_cap(words, sent)
  local cap = 0
  for _, bound in ipairs(assert(moonlet.regex(BOUND)):all((words:gsub("(%d),(%d%d%d)%f[%D]", "%1%2")))) do
    local number = tonumber(bound:match("(%d+)%D*$")) - (bound:find("exclusive") and 1 or 0)
    cap = number < sent and math.max(cap, number) or cap
  end
  return cap
end

---@param it models.Rejection
---@return models.Mend?
local function output_cap(it)
  local model = it.model
  local field = model.max_output_field or "max_tokens"
  local is_about_cap = it.says([[max_?(completion_?|output_?)?tokens|maximum tokens you requested]])
  if
    not is_about_cap
    or it.says([[context (length|limit)|input.(tokens|length)|`inputs`|prompt|budget|per min]])
  then
    return nil
  end
  local sent = model.max_output or model.api == "messages" and DEFAULT_MESSAGES_CAP or 0
  local cap = named_cap(it.words, sent)
  if cap >= LEAST_CAP then
    return { note = ("replies of at most %d tokens"):format(cap), cap = cap }
  elseif sent == 0 or model.api == "messages" or not it.says(REFUSING) then
    return nil
  elseif model.api == "chat" and not model.has_renamed_cap then
    local other = field == "max_tokens" and "max_completion_tokens" or "max_tokens"
    return { note = other .. " for " .. field, fields = { max_output_field = other, has_renamed_cap = true } }
  end
  return { note = "no cap on the reply", without = { model.api == "chat" and field or "max_output_tokens" } }
end

---@param it models.Rejection
---@return models.Mend?
local function protocol(it)
  local model = it.model
  local is_missing = (it.status == 404 or it.status == 405) and not it.says("model")
  local wants_responses = it.says(
    [[/responses|responses (api|endpoint)|function tools with reasoning_effort]]
  ) or is_missing and model.family == "openai"
  if not model.may_change_api then
    return nil
  elseif model.api == "chat" and wants_responses then
    return { note = "the Responses protocol", fields = { api = "responses", may_change_api = false } }
  elseif model.api == "responses" and is_missing then
    return { note = "the Chat Completions protocol", fields = { api = "chat", may_change_api = false } }
  end
end

---@param it models.Rejection
---@return models.Mend?
local function known_dialect(it)
  for _, entry in ipairs(DIALECTS) do
    local pattern, name, note = table.unpack(entry)
    if it.says(pattern) and not (it.model.dialect or {})[name] then
      return dialect(name, note)
    end
  end
end

---@param it models.Rejection
---@return models.Mend?
local function null_content(it)
  local is_named =
    it.says([[\bcontent\b.*(\b(null|none|nil|string|required)\b|nonetype)|\b(null|none|nil)\b.*\bcontent\b]])
  if it.model.api == "chat" and (is_named or it.says("nonetype")) then
    return dialect("no_null", '"" for no text')
  end
end

---Every template takes users and replies in turn, with nothing but text.
---@param it models.Rejection
---@return models.Mend?
local function plainest_dialect(it)
  local fields = { dialect = { text_tools = true, no_system = true } }
  return it.says(OF_A_TEMPLATE)
      and { note = "the tools and the system prompt as plain text", fields = fields, is_brief = true }
    or nil
end

---@param it models.Rejection
---@return models.Mend?
local function schemas(it)
  if
    it.says(
      [[non-empty for object|function_?declarations?\S*( |\.)parameters|object schema missing properties]]
    )
  then
    return dialect("plain_schemas", "simpler schemas for the tools")
  end
end

---@param it models.Rejection
---@return models.Mend?
local function effort(it)
  local sent = it.model.effort
  if not (sent and it.says("effort|reasoning value|output_config|" .. CANNOT_REASON)) then
    return nil
  end
  local offered = lists.filter(require("models.effort").LEVELS, function(level)
    return level ~= sent and it.says([[\b]] .. level .. [[\b]])
  end)
  if not offered[2] then
    -- Nearly every model that reasons takes these three.
    local is_unusual = not lists.set("none low medium high")[sent]
    offered = is_unusual and not it.says(CANNOT_REASON) and { "low", "medium", "high" } or {}
  end
  local levels = offered[1] and "an effort among " .. table.concat(offered, ", ") or "no effort level"
  local wanted = it.model.wanted_effort
  return {
    note = ("%s in place of %s"):format(levels, wanted),
    fields = { efforts = offered },
    effort = wanted,
    is_brief = true,
  }
end

---@param model moonlet.Model
---@param path string
---@return boolean
local function is_sent(model, path)
  local outer, inner = path:match("^([^.]*)%.?(.*)$")
  local value = (model.body or {})[outer]
  if inner ~= "" then
    return type(value) == "table" and value[inner] ~= nil
  elseif value == nil then
    return OF_THE_PROTOCOL[model.api or "chat"][path] or path == "prompt_cache_key" and model.cache_key
  end
  return value ~= moonlet.json.null
end

---@param path string
---@return models.Mend
local function without(path)
  if path == "temperature" then
    return {
      note = "no temperature, since the model does not take that temperature",
      without = { path },
      is_brief = true,
    }
  end
  return { note = "no " .. path, without = { path } }
end

---@param it models.Rejection
---@return models.Mend?
local function optional_field(it)
  if it.parameter == "stream" or it.says("verified to stream") then
    return { note = "whole replies in place of streams", without = { "stream", "stream_options" } }
  end
  for _, path in ipairs(OPTIONAL) do
    local name = OTHER_SPELLINGS[path] or path:match("[^.]*$")
    -- Some of the names are also plain words, and a bad signature is in a `thinking` block.
    local is_blamed = (it.parameter .. "."):find(path .. ".", 1, true) == 1
      or (it.kind ~= "reasoning" or path == "include")
        and it.says(([[\b(%s)\b]]):format(name))
        and (path:find("_") or path == "temperature" or it.says(REFUSING))
    if is_blamed and is_sent(it.model, path) then
      return without(path)
    end
  end
end

---Chat Completions has no cache markers of its own, and a gateway need not say that it stumbled over them.
---@param it models.Rejection
---@return models.Mend?
local function cache_markers(it)
  local is_suspect = it.model.api == "chat" and (it.status == 400 or it.status == 422)
  if is_suspect and is_sent(it.model, "cache_control") then
    return { note = "no cache_control", without = { "cache_control" }, is_brief = true }
  end
end

---By the kind of the failure, and in the order in which they are tried.
local READERS = {
  billing = { affordable_cap },
  overflow = { output_cap },
  reasoning = { optional_field },
  invalid = {
    protocol,
    known_dialect,
    output_cap,
    schemas,
    effort,
    optional_field,
    null_content,
    plainest_dialect,
    cache_markers,
  },
}

---@param model moonlet.Model as it was sent
---@param failure moonlet.Reply
---@param reported moonlet.ServerError
---@param tried table<string, true> the notes of the mends that are made
---@return models.Mend?
return function(model, failure, reported, tried)
  local name = model.name:lower():gsub("%p", "%%%0")
  local parameter = reported.body:match('"param"%s*:%s*"([%w_.]+)') or ""
  local words = failure.text:lower():gsub(" %(http %d+%)$", ""):gsub("%f[%w]" .. name .. "%f[%W]", "")
    .. " "
    .. parameter
  local rejection =
    { model = model, kind = failure.kind, status = reported.status, words = words, parameter = parameter }
  function rejection.says(pattern)
    return assert(moonlet.regex(pattern)):find(words) ~= nil
  end
  for _, read in ipairs(READERS[failure.kind] or {}) do
    local mend = read(rejection)
    if mend and not tried[mend.note] then
      return mend
    end
  end
end
