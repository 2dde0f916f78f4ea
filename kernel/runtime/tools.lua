-- Defining a tool, and working out what a call to it touches.

local errors = require("runtime.errors")
local native = require("native")
local paths = require("runtime.paths")
local registry = require("runtime.registry")

local MAX_PATH_BYTES = 4096
local MAX_SCHEMA_DEPTH = 100
local FIELDS = {
  name = "string",
  description = "string|nil",
  params = "table|nil",
  schema = "table|nil",
  readonly = "boolean|nil",
  deferred = "boolean|nil",
  access = "function|nil",
  run = "function",
}
local JSON_TYPES = {
  string = "string",
  path = "string",
  integer = "integer",
  number = "number",
  boolean = "boolean",
  object = "object",
}

local tools = {}

---@return table
local function new_list()
  return setmetatable({}, native.array_metatable)
end

---@param kind string "integer", "path[]" or "low|high"
---@return table?
local function schema_of(kind)
  local item = kind:match("^(.+)%[%]$")
  if item then
    local items = schema_of(item)
    return items and { type = "array", items = items }
  elseif kind:find("|", 1, true) then
    local choices = {}
    for choice in kind:gmatch("[^|]+") do
      choices[#choices + 1] = choice
    end
    return { type = "string", enum = choices }
  end
  return JSON_TYPES[kind] and { type = JSON_TYPES[kind] }
end

---@param params table<string, string> "TYPE: description", or "TYPE?: description" if optional
---@return table schema
---@return table<string, boolean?> path_params
local function expand(params)
  local properties, required, path_params = {}, new_list(), {}
  for name, text in pairs(params) do
    errors.expect(text, "string", ('the parameter "%s"'):format(name))
    local kind, optional, description = text:match("^%s*([^%s?:]*)(%??)%s*:?%s*(.*)$")
    local property = schema_of(kind)
    if not property then
      local types = "string, path, integer, number, boolean, object, TYPE[] or a|b"
      errors.misuse('the parameter "%s" has the unknown type "%s"; use %s', name, kind, types)
    end
    property.description = description ~= "" and description or nil
    properties[name], path_params[name] = property, (kind == "path" or kind == "path[]") or nil
    if optional == "" then
      table.insert(required, name)
    end
  end
  table.sort(required)
  return { type = "object", properties = properties, required = required[1] and required }, path_params
end

---Failing now names the script; failing at the first request would not.
---@param schema table
---@param depth integer
local function check_and_mend(schema, depth)
  if depth > MAX_SCHEMA_DEPTH then
    errors.misuse("a tool's schema contains itself, or nests over %d deep", MAX_SCHEMA_DEPTH)
  end
  for key, value in pairs(schema) do
    local kind = type(value)
    if key == "required" and kind == "table" and next(value) == nil and type(schema.type) == "string" then
      -- An empty table would be sent as `{}`, which providers refuse where a list belongs.
      schema[key] = new_list()
    elseif kind == "table" then
      check_and_mend(value, depth + 1)
    elseif kind ~= "string" then
      native.json_encode(value)
    end
  end
end

---@type table<moonlet.Tool, table<string, boolean?>>
local path_params_of = setmetatable({}, { __mode = "k" })

---@param definition moonlet.Tool
---@return moonlet.Handle
function tools.define(definition)
  errors.expect_fields(definition, FIELDS, "tool")
  if not definition.name:find("^[%w_-]+$") or #definition.name > 64 then
    errors.misuse('the tool name "%s" must be 1 to 64 letters, digits, "_" or "-"', definition.name)
  elseif definition.params and definition.schema then
    errors.misuse('tool "%s": give params or schema, not both', definition.name)
  end
  local schema, path_params = expand(definition.params or {})
  if definition.schema then
    schema = definition.schema --[[@as table]]
    check_and_mend(schema, 1)
  end
  if type(schema.properties) == "table" and schema.properties.path then
    path_params.path = true
  end

  local tool = {}
  for field in pairs(FIELDS) do
    tool[field] = definition[field]
  end
  tool.description, tool.schema, tool.params = definition.description or "", schema, nil
  path_params_of[tool] = path_params
  return registry.add("tool", tool.name, tool)
end

---@param tool moonlet.Tool
---@param args table
---@return moonlet.Access
function tools.access(tool, args)
  local declared = tool.access and tool.access(args) or {}
  local access = { readonly = declared.readonly, reads = {}, writes = {}, commands = {}, hosts = {} }
  if access.readonly == nil then
    access.readonly = tool.readonly == true
  end
  local function add(list, values, convert)
    for _, value in ipairs(type(values) == "table" and values or { values }) do
      if type(value) == "string" then
        list[#list + 1] = convert(value)
      end
    end
  end
  for name in pairs(path_params_of[tool]) do
    add(access.readonly and access.reads or access.writes, args[name], paths.resolve)
  end
  add(access.reads, declared.reads, paths.resolve)
  add(access.writes, declared.writes, paths.resolve)
  add(access.commands, declared.commands, tostring)
  add(access.hosts, declared.hosts, string.lower)
  access.readonly = access.readonly and not access.writes[1]
  return access
end

---Makes the arguments fit the tool's schema where their meaning is plain, as with "20" for 20.
---@param tool moonlet.Tool
---@param call moonlet.Call
---@return string? problem
function tools.fit_arguments(tool, call)
  local why
  call.args, why = native.schema_fit(tool.schema, call.args)
  if why then
    return ("Invalid arguments for %s: %s\nExpected: %s"):format(
      tool.name,
      why,
      native.schema_shape(tool.schema)
    )
  end
  for name in pairs(path_params_of[tool]) do
    local value = call.args[name]
    for _, path in ipairs(type(value) == "table" and value or { value }) do
      if type(path) == "string" and #path > MAX_PATH_BYTES then
        return ("Invalid arguments for %s: %s is over the limit of %d bytes"):format(
          tool.name,
          name,
          MAX_PATH_BYTES
        )
      end
    end
  end
end

return tools
