-- Care for small models and their servers: other agents' names, unknown arguments, prompts cut in silence.

---Real text stays well below this; a server that counts fewer tokens has dropped some.
local MAX_BYTES_PER_TOKEN = 7
---A tighter bound is safe when the count is just what a window would be.
local MAX_BYTES_PER_TOKEN_WHEN_FULL = 4.5
local SMALLEST_WINDOW, SMALL_WINDOW = 2048, 8192

moonlet.on("parse", function(call, proceed)
  local tool = moonlet.find("tool", call.name) or require("recovery.other_names").tool(call.agent, call.name)
  if not tool then
    return proceed(call)
  end
  call.name = tool.name
  local properties = tool.schema.properties
  for name in pairs(type(properties) == "table" and call.args or {}) do
    if not properties[name] then
      require("recovery.other_names").rename_arguments(properties, call.args)
      -- An MCP server is sent them all, and answers for itself.
      local is_told = not (call.nested or tool.name:find("^mcp__"))
      call.unknown_arguments = is_told and require("recovery.other_names").describe_unknown(tool, call.args)
        or nil
      break
    end
  end
  return proceed(call)
end, { order = "base" })

-- A model that is not told goes on believing that its argument had an effect.
moonlet.on("tool", function(call, proceed)
  local note, result = call.unknown_arguments, proceed(call)
  if note then
    result.text = result.text:gsub("\n$", "") .. "\n" .. note
  end
  return result
end, { order = "base" })

---The size of each agent's latest request.
---@type table<moonlet.Agent, integer>
local sent_bytes = setmetatable({}, { __mode = "k" })
local has_warned = false

moonlet.on("http", function(request, proceed)
  if request.model and request.agent then
    sent_bytes[request.agent] = #request.body
  end
  return proceed(request)
end, { order = "base" })

---@param agent moonlet.Agent
---@param model moonlet.Model
---@param tokens integer as the server counted them
local function watch_for_truncation(agent, model, tokens)
  local bytes = sent_bytes[agent] or 0
  local window = model.window or math.huge
  -- Windows are mostly powers of two, and a server that cuts a prompt fills its window to within 1%.
  local next_power = 2 ^ math.ceil(math.log(tokens, 2) - 0.01)
  local looks_full = tokens >= SMALLEST_WINDOW * 0.99 and tokens >= math.min(next_power, window) * 0.99
  local could_overflow = bytes > SMALLEST_WINDOW * 4 or window <= SMALL_WINDOW
  local most_per_token = looks_full and MAX_BYTES_PER_TOKEN_WHEN_FULL or MAX_BYTES_PER_TOKEN
  if not could_overflow or bytes <= tokens * most_per_token then
    return
  end
  -- A picture is many bytes and few tokens.
  for _, entry in ipairs(agent:entries({ brief = true })) do
    if entry.image_count > 0 then
      return
    end
  end
  has_warned = true
  local problem = "the server counted %d tokens in a prompt of about %d, so it may have truncated it; "
    .. "raise its context size (OLLAMA_CONTEXT_LENGTH for Ollama), or pass the real one as --context-window"
  warn(problem:format(tokens, bytes // 4))
end

moonlet.on("model", function(event, proceed)
  local reply = proceed(event)
  local model = event.model
  if reply.is_error or event.extra then
    return reply
  end
  local tokens = reply.usage and reply.usage.input_tokens or 0
  -- On the other protocols, sealed reasoning adds bytes that are no tokens.
  if tokens > 0 and model.api == "chat" and not (model.is_known or model.family or has_warned) then
    watch_for_truncation(event.agent, model, tokens)
  end
  return reply
end, { order = "read_reply" })
