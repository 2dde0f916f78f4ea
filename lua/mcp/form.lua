-- Puts a server's question to the user, a field at a time.

local rpc = require("std.rpc")

local json = moonlet.json

local MAX_FIELDS, MAX_TRIES = 20, 3

---@param kind "confirm"|"text"
---@param question string
---@return string?
local function ask(kind, question)
  local answer = moonlet.call("ask", { kind = kind, question = question })
  return not answer.is_error and answer.text or nil
end

---@param name string
---@param field table its schema
---@param is_required boolean
---@return boolean is_answered
---@return any value
local function ask_field(name, field, is_required)
  local default = field.default ~= nil and "; Enter for " .. json.encode(field.default) or ""
  local label = rpc.string(field.description) or rpc.string(field.title) or name
  local question = ("%s (%s%s)"):format(label, json.shape(field), default)
  for _ = 1, MAX_TRIES do
    local text = ask("text", question)
    if not text then
      break
    elseif text == "" and (field.default ~= nil or not is_required) then
      return true, field.default
    end
    local value = field.type == "string" and text or json.decode(text)
    if value ~= nil and json.check(field, value) then
      return true, value
    end
  end
  return false
end

---@param server string
---@param params table of elicitation/create
---@return table
return function(server, params)
  local schema, names, required, content = rpc.table(params.requestedSchema), {}, {}, {}
  for name, field in pairs(rpc.table(schema.properties)) do
    names[#names + 1] = rpc.string(name) and type(field) == "table" and name or nil
  end
  for _, name in ipairs(rpc.table(schema.required)) do
    required[name] = true
  end
  table.sort(names)
  local question = ('The MCP server "%s" asks: %s\nAnswer it?'):format(
    server,
    rpc.string(params.message) or ""
  )
  if params.mode == "url" or #names > MAX_FIELDS or ask("confirm", question) ~= "yes" then
    return { action = "decline" }
  end
  for _, name in ipairs(names) do
    local is_answered, value = ask_field(name, schema.properties[name], required[name])
    if not is_answered then
      return { action = "cancel" }
    end
    content[name] = value
  end
  return { action = "accept", content = content }
end
