-- A provider with a protocol of its own: Ollama's /api/chat, as `--model native/NAME`.
-- A provider is a layer on `choose` that names the model, and a layer on `model` that doesn't call `proceed`.

local json = moonlet.json
local origin = moonlet.setting {
  name = "native_url",
  default = "http://127.0.0.1:11434",
  description = "Where Ollama listens",
}

local ROLES = { user = "user", reply = "assistant", result = "tool" }

moonlet.on("choose", function(event, proceed)
  local name = (event.name or event.agent.options.model or moonlet.settings.model or ""):match("^native/(.+)")
  if name then
    return { name = name, provider = "native" }
  end
  return proceed(event)
end)

---@param entry table
---@return table
local function message_of(entry)
  local calls = {}
  for index, call in ipairs(entry.calls or {}) do
    calls[index] = { ["function"] = { name = call.name, arguments = call.args } }
  end
  return {
    role = ROLES[entry.type],
    content = entry.text,
    tool_name = entry.name,
    tool_calls = calls[1] and calls,
  }
end

---A request with a `system` of its own stands apart from the conversation; `extra` follows it.
---@param event table
---@return table
local function body_of(event)
  local prompt, entries = { system = event.system, tools = {} }, {}
  if not event.system then
    prompt = event.agent:prompt() or { system = "", tools = {} }
    entries = event.agent:entries()
  end
  local messages = { { role = "system", content = prompt.system } }
  for _, list in ipairs { entries, event.extra or {} } do
    for _, entry in ipairs(list) do
      table.insert(messages, message_of(entry))
    end
  end
  local tools = json.array()
  for index, tool in ipairs(prompt.tools) do
    local declared = { name = tool.name, description = tool.description, parameters = tool.schema }
    tools[index] = { type = "function", ["function"] = declared }
  end
  return { model = event.model.name, messages = messages, tools = tools, stream = false }
end

moonlet.on("model", function(event, proceed)
  if event.model.provider ~= "native" then
    return proceed(event)
  end
  local response <close>, why =
    moonlet.http { url = origin .. "/api/chat", body = json.encode(body_of(event)), timeout = 600 }
  if not response then
    return nil, why
  end
  local answer = json.decode(response:read("all", 60) or "")
  if type(answer) ~= "table" then
    return nil, origin .. " gave no answer"
  elseif not answer.message then
    return nil, answer.error or origin .. " gave no answer"
  end
  local calls = {}
  for index, call in ipairs(answer.message.tool_calls or {}) do
    calls[index] = { name = call["function"].name, args = call["function"].arguments }
  end
  local usage = { input_tokens = answer.prompt_eval_count or 0, output_tokens = answer.eval_count or 0 }
  return {
    text = answer.message.content,
    calls = calls,
    usage = usage,
    stop = answer.done_reason == "length" and "length" or nil,
  }
end, { order = "innermost" })
