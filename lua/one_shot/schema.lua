-- --schema, or the `schema` of one input: the answer is JSON that fits a JSON Schema.

local json = moonlet.json

---@type table?
local from_flag

---@param schema any
---@return string? fault
local function fault_of(schema)
  if type(schema) ~= "table" or getmetatable(schema) then
    return "a schema is a JSON object"
  end
  return json.unsupported(schema)
end

---@param path string
---@return true?, string?
local function read_schema(path)
  local pipe, text, why = moonlet._read_pipe(path)
  if not pipe then
    text, why = moonlet.fs.read(path)
    -- With --dir, the path may still be meant from where moonlet was started.
    text = text or require("one_shot.given_file")(path)
  end
  if not text then
    return nil, why
  end
  from_flag, why = json.decode(text, { lenient = true })
  if text:find("\0", 1, true) then
    why = "it looks like UTF-16; save it as UTF-8"
  end
  why = why or fault_of(from_flag)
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

---What each agent's answer must fit. The flag is for those that the user talks to; others answer as they like.
---@type table<moonlet.Agent, table?>
local wanted = setmetatable({}, { __mode = "k" })

moonlet.on("input", function(event, proceed)
  local agent = event.agent
  local usual = moonlet.settings.schema and not agent.options.parent and from_flag or nil
  local fault = event.schema ~= nil and fault_of(event.schema)
  if fault then
    return { text = "the schema can't be used: " .. fault, is_error = true, kind = "usage" }
  end
  wanted[agent] = event.schema or usual
  local _ <close> = moonlet.defer(function()
    wanted[agent] = usual
  end)
  return proceed(event)
end, { order = "outer" })

moonlet.on("run", function(event, proceed)
  if not wanted[event.agent] then
    return proceed(event)
  end
  return require("one_shot.fitting")(event, proceed, wanted[event.agent])
end, { order = "schema" })
