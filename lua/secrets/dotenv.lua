-- Reads .env files. Nothing in them is run or expanded.

local encoding = require("std.encoding")

local MAX_BYTES = 1024 * 1024
local ESCAPES = { n = "\n", r = "\r", t = "\t", ['"'] = '"', ["\\"] = "\\" }

local dotenv = {}

---@param text string
---@param start integer of the opening quote
---@return string? value
---@return integer? stop
local function quoted(text, start)
  local quote = text:sub(start, start)
  local has_escapes = quote == '"'
  local stops = has_escapes and '["\\]' or quote
  local stop = text:find(stops, start + 1)
  while stop and text:sub(stop, stop) == "\\" do
    stop = text:find(stops, stop + 2)
  end
  if not stop then
    return nil
  end
  local value = text:sub(start + 1, stop - 1)
  if has_escapes then
    value = value:gsub("\\(.)", ESCAPES)
  end
  return value, stop
end

---A quote that is never closed is only a character.
---@param text string
---@param start integer after the equals sign and its blanks
---@return string value
---@return integer position on the value's last line
local function value_at(text, start)
  if text:find("^[\"'`]", start) then
    local value, stop = quoted(text, start)
    if value and stop then
      return value, stop
    end
  end
  -- With the character before it, since # begins a comment only after a blank.
  local line = text:sub(start - 1, text:find("\n", start, true) - 1)
  return line:gsub("%s#.*", ""):match("^.*%S", 2) or "", start
end

---@param text string
---@return table<string, string>
function dotenv.parse(text)
  text = encoding.plain(text):gsub("\xC2\xA0", " ") .. "\n"
  local values, position = {}, 1
  while position <= #text do
    position = text:match("^[ \t]*export[ \t]+()", position) or position
    local name, start = text:match("^[ \t]*([%w_.]+)[ \t]*=[ \t]*()", position)
    if name then
      values[name], position = value_at(text, start)
    end
    position = text:find("\n", position, true) + 1
  end
  return values
end

---Empty if there is no such file. A folder or a named pipe of that name is passed over.
---@param path string
---@return table<string, string>
function dotenv.read(path)
  local stat = moonlet.fs.stat(path)
  if not stat or stat.kind ~= "file" then
    return {}
  end
  if stat.size > MAX_BYTES then
    warn(path .. ": over the limit of 1 MiB; skipped it")
    return {}
  end
  local text, why = moonlet.fs.read(path)
  if not text then
    warn(why .. "; skipped it")
  end
  return dotenv.parse(text or "")
end

return dotenv
