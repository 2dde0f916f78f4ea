-- Reads .env files. Nothing in them is run or expanded.

local MAX_BYTES = 1024 * 1024
local ESCAPES = { n = "\n", r = "\r", t = "\t" }

local dotenv = {}

---@param text string
---@param start integer of the opening quote
---@return string? value
---@return integer? stop
local function quoted(text, start)
  local quote, position = text:sub(start, start), start
  repeat
    local found = text:find(quote == '"' and '["\\]' or quote, position + 1)
    if not found then
      return nil
    end
    position = text:sub(found, found) == quote and found or found + 1
  until position == found
  local value = text:sub(start + 1, position - 1)
  return quote == '"' and value:gsub('\\(["\\nrt])', function(letter)
    return ESCAPES[letter] or letter
  end) or value,
    position
end

---@param text string
---@return table<string, string>
function dotenv.parse(text)
  if text:find("^\xFF\xFE") or text:find("^\xFE\xFF") then
    -- Windows PowerShell writes UTF-16. Names, keys and URLs are ASCII, so the other half of each unit is zero.
    text = text:sub(3):gsub("\0", "")
  end
  text = text:gsub("^\xEF\xBB\xBF", ""):gsub("\r\n?", "\n"):gsub("\xC2\xA0", " ") .. "\n"
  local values, position = {}, 1
  while position <= #text do
    position = text:match("^[ \t]*export[ \t]+()", position) or position
    local name, start = text:match("^[ \t]*([%w_.]+)[ \t]*=[ \t]*()", position)
    if name then
      local value, stop
      if text:find("^[\"'`]", start) then
        value, stop = quoted(text, start)
      end
      local bare = not value and text:sub(start - 1, text:find("\n", start, true) - 1):gsub("%s#.*", "")
      values[name], position = value or bare and bare:match("^.*%S", 2) or "", stop or start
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
  ---@type string?, string?
  local text, why = nil, path .. ": over the limit of 1 MiB"
  if stat.size <= MAX_BYTES then
    text, why = moonlet.fs.read(path)
  end
  if not text then
    warn(why .. "; skipped it")
  end
  return dotenv.parse(text or "")
end

return dotenv
