-- Tools' schemas for a server that takes only the core of JSON Schema, and no object without properties.

local json = moonlet.json

local KEPT = { "type", "description", "enum", "required" }
---It is read back as an object, as any argument is converted to the type that its tool asks for.
local AS_TEXT = "A JSON object, written as a string."

---@param schema any
---@return table
local function plain(schema)
  schema = type(schema) == "table" and schema or {}
  local copy = {}
  for _, key in ipairs(KEPT) do
    copy[key] = schema[key]
  end
  copy.type = type(copy.type) == "table" and copy.type[1]
    or copy.type
    or schema.properties and "object"
    or "string"
  if copy.type == "array" then
    copy.items = plain(schema.items)
  elseif
    copy.type == "object" and not next(type(schema.properties) == "table" and schema.properties or {})
  then
    return {
      type = "string",
      description = copy.description and copy.description .. " " .. AS_TEXT or AS_TEXT,
    }
  elseif copy.type == "object" then
    copy.properties = {}
    for name, property in pairs(schema.properties) do
      copy.properties[name] = plain(property)
    end
  end
  return copy
end

---Writes the agent's prompt anew, unless its schemas are plain already.
---@param agent moonlet.Agent
return function(agent)
  local prompt, has_changed = agent:prompt(), false
  for _, tool in ipairs(prompt and prompt.tools or {}) do
    local schema = plain(tool.schema)
    if schema.type ~= "object" then
      schema =
        { type = "object", properties = { unused = { type = "string", description = "Leave this out." } } }
    end
    has_changed = has_changed or json.encode(schema) ~= json.encode(tool.schema)
    tool.schema = schema
  end
  if prompt and has_changed then
    agent:append(prompt)
  end
end
