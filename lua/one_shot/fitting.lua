-- Has the model answer in JSON that fits a schema, and try again if it does not.

local MAX_ATTEMPTS = 4
local INSTRUCTION = "Your final reply must be only JSON that fits this JSON Schema:\n"

local json = moonlet.json

---@param schema table
---@param reply string
---@return string? bare the JSON as the model wrote it, since decoding would round long numbers
---@return string? problem
local function accept(schema, reply)
  local fenced = reply:match("^%s*```(.*)```%s*$")
  local text = fenced and fenced:match("^%a*(.*)") or reply
  local value, why = json.decode(text)
  if why then
    return nil, "it is not JSON: " .. why
  end
  local fits, problem = json.check(schema, value)
  return fits and text:match("^%s*(.*%S)"), problem
end

---@param event table a `run` event
---@param proceed fun(event: table): moonlet.Outcome
---@param schema table
---@return moonlet.Outcome?, string?
return function(event, proceed, schema)
  event.text = (event.text and event.text .. "\n\n" or "") .. INSTRUCTION .. json.encode(schema)
  local problem
  for _ = 1, MAX_ATTEMPTS do
    local outcome = proceed(event)
    local bare
    if not outcome.is_error then
      bare, problem = accept(schema, outcome.text)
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
end
