-- --schema: the answer is JSON that fits a JSON Schema.

local MAX_ATTEMPTS = 4
local INSTRUCTION = "Your final reply must be only JSON that fits this JSON Schema:\n"

local json = moonlet.json

---@type table?
local schema

---@param path string
---@return true?, string?
local function read_schema(path)
  local text, why = moonlet.fs.read(path)
  -- With --dir, the path may still be meant from where moonlet was started.
  local started_in = os.getenv("PWD")
  if not text and started_in then
    text = moonlet.fs.read(started_in .. "/" .. path)
  end
  if not text then
    return nil, why
  end
  schema, why = json.decode(text, { lenient = true })
  if text:find("\0", 1, true) then
    why = "it looks like UTF-16; save it as UTF-8"
  elseif not why and (type(schema) ~= "table" or getmetatable(schema)) then
    why = "a schema is a JSON object"
  end
  why = why or json.unsupported(schema --[[@as table]])
  if why then
    return nil, ("%s: %s"):format(path, why)
  end
  return true
end

moonlet.setting({
  name = "schema",
  placeholder = "FILE",
  sources = { "flag" },
  check = read_schema,
  description = "Answer in JSON that fits this JSON Schema",
})
if not (moonlet.settings.schema and schema) then
  return
end

---@param reply string
---@return string? bare the JSON as the model wrote it, since decoding would round long numbers
---@return string? problem
local function accept(reply)
  local fenced = reply:match("^%s*```(.*)```%s*$")
  local text = fenced and fenced:match("^%a*(.*)") or reply
  local value, why = json.decode(text)
  if why then
    return nil, "it is not JSON: " .. why
  end
  local fits, problem = json.check(schema, value)
  return fits and text:match("^%s*(.*%S)"), problem
end

---The agents that the user talks to. Others, which scripts run, answer as they like.
---@type table<moonlet.Agent, true>
local addressed = setmetatable({}, { __mode = "k" })

moonlet.on("input", function(event, proceed)
  addressed[event.agent] = not event.agent.options.parent or nil
  return proceed(event)
end, { order = "outer" })

moonlet.on("run", function(event, proceed)
  if not addressed[event.agent] then
    return proceed(event)
  end
  event.text = (event.text and event.text .. "\n\n" or "") .. INSTRUCTION .. json.encode(schema)
  local problem
  for _ = 1, MAX_ATTEMPTS do
    local outcome = proceed(event)
    local bare
    if not outcome.is_error then
      bare, problem = accept(outcome.text)
    end
    -- Standard output gets JSON that fits, or nothing.
    outcome.text = bare or ""
    if bare or outcome.is_error then
      return outcome
    end
    event = {
      text = ("That reply does not fit the schema: %s\nReply with only the JSON."):format(problem),
      source = "schema",
    }
  end
  return nil, ("the reply did not fit the schema in %d attempts: %s"):format(MAX_ATTEMPTS, problem)
end, { order = "schema" })
