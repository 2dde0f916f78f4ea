-- Reading a JSON object that was written for another program, however its editor saved it.

local text_file = require("std.text_file")

---@param path string
---@return table? object empty for a blank file
---@return string? why
return function(path)
  local stat, missing = moonlet.fs.stat(path)
  if not stat or stat.kind ~= "file" then
    return nil, missing or path .. ": it is not a file"
  end
  local text, trouble = text_file.read(path)
  if not text or trouble then
    return nil, text and path .. ": it is over the limit of 1 MiB" or tostring(trouble)
  elseif not text:find("%S") then
    return {}
  end
  local value, why = moonlet.json.decode(text, { lenient = true })
  if why or not moonlet.json.check({ type = "object" }, value) then
    return nil, ("%s: %s"):format(path, why and "not valid JSON: " .. why or "it must be one JSON object")
  end
  return value
end
