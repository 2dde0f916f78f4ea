-- Reading a config.json.

local native = require("native")

local MAX_BYTES = 1024 * 1024

---@class runtime.ConfigFile
---@field path string
---@field text string
---@field values table<string, any>
---@field problem? string
---@field trusted? boolean
local ConfigFile = {}
ConfigFile.__index = ConfigFile

---@param path string
---@param text string
---@return table? values
---@return string? problem
local function parse(path, text)
  if text:find("\0", 1, true) then
    return nil, path .. ": it looks like UTF-16 with no byte order mark; save it as UTF-8"
  end
  local values, why = native.json_decode(text, true)
  -- A file of nothing but comments and space is as good as none.
  if why and native.json_decode(text .. "\n0", true) == 0 then
    return {}
  elseif why then
    local what, line = why:match("^(.*) at line (%d+) column %d+$")
    return nil, ("%s:%s: not valid JSON: %s"):format(path, line or 1, what or why)
  elseif type(values) ~= "table" or getmetatable(values) == native.array_metatable then
    return nil, path .. ':1: the settings must be one JSON object, such as {"model": "NAME"}'
  end
  local repeated, line = native.json_repeated_key(text)
  if repeated then
    return nil, ('%s:%d: the key "%s" is given twice; merge the two'):format(path, line, repeated)
  end
  values["$schema"], values._comment, values["//"] = nil, nil, nil
  return values
end

---@param path string
---@return runtime.ConfigFile
function ConfigFile.read(path)
  ---@type string?, string?
  local text, problem = "", nil
  if native.stat(path) then
    text, problem = native.read(path, 0, MAX_BYTES + 1)
  end
  local values
  if text and #text > MAX_BYTES then
    problem = path .. ": over the limit of 1 MiB"
  elseif text then
    -- Windows PowerShell writes UTF-16. Other text stays as it is, since trust is given to its exact bytes.
    text = text:find("\0", 1, true) and native.decode(text) or text
    values, problem = parse(path, text)
  end
  return setmetatable(
    { path = path, text = text or "", values = values or {}, problem = problem },
    ConfigFile
  )
end

---The file and line where a key is set.
---@param key string
---@return string
function ConfigFile:position(key)
  local offset = self.text:find('"' .. key:gsub("%p", "%%%0") .. '"%s*:') or 1
  local _, line_ends = self.text:sub(1, offset):gsub("\n", "")
  return ("%s:%d"):format(self.path, line_ends + 1)
end

return ConfigFile
