-- The fields that each entry of a log must have, as docs/sessions.md gives them.

local json = moonlet.json

---A shape is the name of a type, a list of one shape, or an object's fields, of which "name?" may be left out.
---@alias session.Shape string|table

local IMAGES = { { media_type = "string", data = "string" } }
local PROMPT = { system = "string", ["tools?"] = { { name = "string", description = "string" } } }
local SNAPSHOT = { ["prompt?"] = PROMPT, ["state?"] = "object", messages = { "message" } }
local MESSAGES = {
  user = { seq = "integer", text = "string", ["images?"] = IMAGES },
  reply = { seq = "integer", calls = { { id = "string", name = "string", ["args?"] = "object" } } },
  result = { seq = "integer", id = "string", name = "string", text = "string", ["images?"] = IMAGES },
}
local OTHERS = {
  prompt = PROMPT,
  usage = { usage = "object" },
  state = { key = "string" },
  mask = { messages = { { seq = "integer", text = "string" } } },
  compaction = { snapshot = SNAPSHOT },
  rewind = { snapshot = SNAPSHOT },
  note = {},
}

---@param value any
---@return string
local function kind_of(value)
  if type(value) ~= "table" then
    return math.type(value) or type(value)
  end
  local is_list = next(value) and value[1] ~= nil or not next(value) and json.encode(value) == "[]"
  return is_list and "list" or "object"
end

---@param value any
---@param shape session.Shape
---@param name string
---@return string? name of the first field that does not fit
local function misfit(value, shape, name)
  local kind = kind_of(value)
  shape = shape == "message" and kind == "object" and MESSAGES[value.type] or shape
  if type(shape) == "string" then
    return kind ~= shape and name or nil
  elseif kind ~= (shape[1] and "list" or "object") then
    return name
  end
  local first
  for key, inner in pairs(shape[1] and value or shape) do
    local found
    if shape[1] then
      found = misfit(inner, shape[1], name)
    else
      local field, optional = key:match("^(.-)(%??)$")
      local is_left_out = optional == "?" and (value[field] == nil or value[field] == json.null)
      found = not is_left_out and misfit(value[field], inner, field) or nil
    end
    -- The order of `pairs` changes from run to run, and a report should not.
    first = found and (not first or found < first) and found or first
  end
  return first
end

---@param entry { type: string }
---@return string? flaw
return function(entry)
  local shape = MESSAGES[entry.type] or OTHERS[entry.type]
  if not shape then
    return ('unknown entry type "%s"'):format(moonlet.text.clip(entry.type, 40))
  end
  local field = misfit(entry, shape, entry.type)
  return field and ('the %s has no valid "%s"'):format(entry.type, field)
end
