-- Undo's files: one JSON object a line, in which a string may be any bytes, as a file's name may.

local pace = require("undo.pace")

local fs, json = moonlet.fs, moonlet.json

local LINES_AT_ONCE = 500

local lines = {}

---@param text string
---@return string
local function escape(text)
  return (
    text:gsub(utf8.len(text) and "%%" or "[%%\128-\255]", function(byte)
      return ("%%%02X"):format(byte:byte())
    end)
  )
end

---@param value any
---@param convert fun(text: string): string
---@return any
local function map_strings(value, convert)
  if type(value) ~= "table" then
    return type(value) == "string" and convert(value) or value
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[map_strings(key, convert)] = map_strings(item, convert)
  end
  return copy
end

---@param value table
---@return string
function lines.encode(value)
  return json.encode(map_strings(value, escape))
end

---@param text string
---@return table? value nil if it is damaged
function lines.decode(text)
  local value = json.decode(text)
  if type(value) ~= "table" then
    return nil
  end
  return text:find("%", 1, true) and map_strings(value, moonlet.text.from_percent) or value
end

---Raises on failure.
---@param path string
---@param value table
---@param sync? boolean
function lines.append(path, value, sync)
  assert(fs.write(path, lines.encode(value) .. "\n", { append = true, private = true, sync = sync }))
end

---Replaces a file. Raises on failure.
---@param path string
---@param texts string[] from `encode`
function lines.write(path, texts)
  local draft = path .. ".draft"
  fs.remove(draft)
  for first = 1, math.max(#texts, 1), LINES_AT_ONCE do
    local last = math.min(first + LINES_AT_ONCE - 1, #texts)
    local part = table.concat(texts, "\n", first, last) .. "\n"
    assert(fs.write(draft, part, { append = true, private = true, sync = last == #texts }))
  end
  assert(os.rename(draft, path))
end

---Reads a file without holding it in memory. A line that a kill has cut short is passed over.
---@param path string
---@param visit fun(value: table, text: string)
function lines.each(path, visit)
  local file <close> = io.open(path)
  if not file then
    return
  end
  for text in file:lines() do
    local value = text ~= "" and lines.decode(text)
    if value then
      visit(value, text)
    end
    pace()
  end
end

return lines
