-- Changing one value of a config.json, and keeping its comments and layout.

local json = moonlet.json

---@class config_edit.Member
---@field key string
---@field first integer where its key begins
---@field value integer where its value begins
---@field last integer where its value ends
---@field comma? integer

local config_edit = {}

---@param text string
---@param at integer
---@return integer position of the next thing that is neither space nor a comment
local function skip_blanks(text, at)
  while true do
    at = text:match("^%s*()", at)
    local after = text:match("^//[^\n]*()", at) or text:match("^/%*.-%*/()", at)
    if not after then
      return at
    end
    at = after
  end
end

---@param text string
---@param open integer a string's opening quote
---@return integer close
local function end_of_string(text, open)
  local at = text:match('()["\\]', open + 1)
  while text:sub(at, at) == "\\" do
    at = text:match('()["\\]', at + 2)
  end
  return at
end

---@param text string valid JSON, which may have comments
---@param at integer where a value begins
---@return integer last
local function end_of_value(text, at)
  local depth = 0
  while true do
    local char = text:sub(at, at)
    if char == '"' then
      at = end_of_string(text, at)
    elseif char == "[" or char == "{" then
      depth = depth + 1
    elseif char == "]" or char == "}" then
      depth = depth - 1
    else
      at = text:match("^.[%w.+-]*()", at) - 1
    end
    if depth == 0 then
      return at
    end
    at = skip_blanks(text, at + 1)
  end
end

---@param text string
---@param open integer an object's opening brace
---@return config_edit.Member[] members
---@return integer close
local function members_of(text, open)
  local members = {}
  local at = skip_blanks(text, open + 1)
  while text:sub(at, at) == '"' do
    local key_end = end_of_value(text, at)
    local member = { key = json.decode(text:sub(at, key_end)), first = at }
    local colon = skip_blanks(text, key_end + 1)
    member.value = skip_blanks(text, colon + 1)
    member.last = end_of_value(text, member.value)
    at = skip_blanks(text, member.last + 1)
    if text:sub(at, at) == "," then
      member.comma = at
      at = skip_blanks(text, at + 1)
    end
    members[#members + 1] = member
  end
  return members, at
end

---@param text string
---@param first integer
---@param last integer
---@param replacement string
---@return string
local function splice(text, first, last, replacement)
  return text:sub(1, first - 1) .. replacement .. text:sub(last + 1)
end

---@param text string
---@param at integer
---@return string? margin the line end and indentation before `at`, if it begins a line
local function margin_at(text, at)
  return text:sub(1, at - 1):match("\r?\n[ \t]*$")
end

---@param value any
---@param margin? string without one, it stays on one line
---@return string
local function encode(value, margin)
  return (json.encode(value, { pretty = margin ~= nil }):gsub("\n", margin or "\n"))
end

---Adds a last member, laid out as the one before it is.
---@param text string
---@param open integer
---@param key string
---@param value any
---@return string
local function insert(text, open, key, value)
  local members, close = members_of(text, open)
  local last = members[#members]
  local closing_margin = margin_at(text, close)
  local at, margin, gap
  if closing_margin then
    at = close - #closing_margin
    margin = last and margin_at(text, last.first) or closing_margin .. "  "
    gap = margin
  else
    at = text:sub(1, close - 1):find(" *$") --[[@as integer]]
    gap = last and " " or ""
  end
  local member = gap .. json.encode(key) .. ": " .. encode(value, margin)
  if last and last.comma then
    member = member .. ","
  end
  text = splice(text, at, at - 1, member)
  if last and not last.comma then
    text = splice(text, last.last + 1, last.last, ",")
  end
  return text
end

---@param text string
---@param members config_edit.Member[]
---@param index integer
---@return string
local function remove(text, members, index)
  local member, previous = members[index], members[index - 1]
  -- From the end backwards, so that the positions stay true.
  if member.comma then
    text = splice(text, member.comma, member.comma, "")
  end
  local ends_its_line = text:find("^[ \t]*\r?\n", member.last + 1)
  local margin = ends_its_line and margin_at(text, member.first) or ""
  text = splice(text, member.first - #margin, member.last, "")
  if previous and not member.comma then
    text = splice(text, previous.comma, previous.comma, "")
  end
  return text
end

---@param text string
---@param open integer
---@param keys string[]
---@param value any
---@return string
local function change(text, open, keys, value)
  local members = members_of(text, open)
  local found
  for index, member in ipairs(members) do
    if member.key == keys[1] then
      found = index
    end
  end
  local member = members[found]
  if member and keys[2] and text:sub(member.value, member.value) == "{" then
    return change(text, member.value, { table.unpack(keys, 2) }, value)
  elseif value == nil then
    if not member or keys[2] then
      return text
    end
    -- Once more, as the key may be there twice.
    return change(remove(text, members, found), open, keys, nil)
  end
  for depth = #keys, 2, -1 do
    value = { [keys[depth]] = value }
  end
  if not member then
    return insert(text, open, keys[1], value)
  end
  return splice(text, member.value, member.last, encode(value, margin_at(text, member.first)))
end

---@param path string
---@param text string
---@param keys string[]
---@param value any
---@return string? new nil if nothing changes
---@return string? problem
local function changed(path, text, keys, value)
  local start = text:match("^\xEF\xBB\xBF()") or 1
  if skip_blanks(text, start) > #text then
    text = text .. (text:find("[^\n]$", start) and "\n" or "") .. "{\n}\n"
  end
  local open = skip_blanks(text, start)
  local _, problem = json.decode(text, { lenient = true })
  if problem or text:sub(open, open) ~= "{" then
    return nil, ("%s: %s; mend the file first"):format(path, problem or "not a JSON object")
  end
  local new = change(text, open, keys, value)
  return new ~= text and new or nil
end

---Creates the file and the objects on the way, if need be. A broken file is left alone.
---@param path string
---@param keys string[] such as { "permissions", "allow" }
---@param value any nil removes the key
---@param objection? fun(old: string?): string? sees the file while nobody else can change it
---@return true?, string?
function config_edit.set(path, keys, value, objection)
  return moonlet.fs.update(path, function(old)
    local why = objection and objection(old)
    if why then
      return nil, why
    end
    return changed(path, old or "", keys, value)
  end, { private = not moonlet.fs.stat(path) })
end

---Takes back a `set` of one top-level key, and keeps what others have changed since.
---@param path string
---@param key string
---@param value any what it was set to
---@param before? string the file as `set` found it
---@return true?, string?
function config_edit.take_back(path, key, value, before)
  return moonlet.fs.update(path, function(now)
    if not now or now ~= changed(path, before or "", { key }, value) then
      local old_values = json.decode(before or "", { lenient = true }) or {}
      return changed(path, now or "", { key }, old_values[key])
    elseif before then
      return before
    end
    return nil, select(2, moonlet.fs.remove(moonlet.fs.resolve(path)))
  end)
end

return config_edit
