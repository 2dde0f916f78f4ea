-- The fields that each entry of a log must have, as docs/sessions.md gives them.

local json = moonlet.json

---A shape is the name of a type, a list of one shape, or an object's fields, of which "name?" may be left out.
---@alias sessions.Shape string|table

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
  elseif next(value) == nil then
    return json.encode(value) == "[]" and "list" or "object"
  end
  return value[1] ~= nil and "list" or "object"
end

---@param value any
---@param shape sessions.Shape
---@param name string
---@param misfits string[] gets the name of each field that does not fit
local function find_misfits(value, shape, name, misfits)
  local kind = kind_of(value)
  if shape == "message" and kind == "object" then
    shape = MESSAGES[value.type] or shape
  end
  if type(shape) == "string" then
    if kind ~= shape then
      table.insert(misfits, name)
    end
  elseif kind ~= (shape[1] and "list" or "object") then
    table.insert(misfits, name)
  elseif kind == "list" then
    for _, item in ipairs(value) do
      find_misfits(item, shape[1], name, misfits)
    end
  else
    for key, inner in pairs(shape) do
      local field, optional = key:match("^(.-)(%??)$")
      local is_left_out = optional == "?" and (value[field] == nil or value[field] == json.null)
      if not is_left_out then
        find_misfits(value[field], inner, field, misfits)
      end
    end
  end
end

---@param entry { type: string }
---@return string? flaw
return function(entry)
  local shape = MESSAGES[entry.type] or OTHERS[entry.type]
  if not shape then
    return ('unknown entry type "%s"'):format(moonlet.text.clip(entry.type, 40))
  end
  local misfits = {}
  find_misfits(entry, shape, entry.type, misfits)
  -- The order of `pairs` changes from run to run, and a report should not.
  table.sort(misfits)
  return misfits[1] and ('the %s has no valid "%s"'):format(entry.type, misfits[1])
end
