-- The end of a session's log, with what a summary has replaced, but without what was rewound.

local lists = require("std.lists")

local MAX_ENTRIES = 3000
local IS_WANTED = lists.set("user reply result note compaction rewind")

local stored = {}

---@param entries table[]
---@param rewind table
---@return table[]
local function rewound(entries, rewind)
  local kept = {}
  for _, entry in ipairs(entries) do
    -- The note of an input comes before its prompt, but must go with it.
    if (entry.prompt or entry).seq > rewind.to then
      break
    end
    table.insert(kept, entry)
  end
  local is_beyond_reach = not kept[1] and type(rewind.snapshot) == "table"
  local messages = is_beyond_reach and rewind.snapshot.messages
  return lists.filter(type(messages) == "table" and messages or kept, function(entry)
    return type(entry) == "table" and math.type(entry.seq)
  end)
end

---While the panel takes an input, its notes tell what was seen of the user's and the scripts' messages.
---@param text string whole lines, each after a line break
---@return table[]
local function parse(text)
  local entries, is_watched, input = {}, false, nil
  for line in text:gmatch("\n([^\n]+)") do
    local entry = IS_WANTED[line:match('^{"type":"(%a+)"')] and moonlet.json.decode(line)
    local kind = entry and math.type(entry.seq) and entry.type
    local what = kind == "note" and entry.kind == "panel" and entry.what
    if what == "input" or what == "idle" then
      is_watched, input = what == "input", what == "input" and entry or nil
    end
    if kind == "rewind" and math.type(entry.to) then
      entries, input = rewound(entries, entry), nil
    elseif kind == "user" and input and not entry.source then
      input.prompt, input = entry, nil
    elseif kind and not (is_watched and (kind == "compaction" or kind == "user" and entry.source)) then
      table.insert(entries, entry)
    end
  end
  return entries
end

---@param path string
---@param budget { bytes: integer } what is read is taken from it
---@return table[] entries
---@return boolean is_cut
function stored.read(path, budget)
  local size = (moonlet.fs.stat(path) or {}).size or 0
  local limit = math.min(size, budget.bytes)
  budget.bytes = budget.bytes - limit
  local entries = parse(limit > 0 and moonlet.fs.read(path, { offset = size - limit, limit = limit }) or "")
  local first = math.max(#entries - MAX_ENTRIES, 0) + 1
  return lists.slice(entries, first, #entries), first > 1 or limit < size
end

return stored
