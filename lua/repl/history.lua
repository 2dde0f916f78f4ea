-- What was typed before, in this session and in earlier ones. The file has a JSON object a line.

-- The session and the key bindings must share it, however often the scripts are reloaded.
if moonlet.store.history then
  return moonlet.store.history
end

local slash = require("front.slash")

local VERSION = 1
local READ_BYTES, MAX_FILE_BYTES, MAX_STORED_BYTES = 64 * 1024, 512 * 1024, 16 * 1024
local MAX_ENTRIES, MAX_HELD_BYTES = 1000, 1024 * 1024
---The line editor can't redraw what is taller than the screen, so a longer entry is its start and a label.
local MAX_SHOWN_LINES, MAX_SHOWN_BYTES, START_BYTES = 15, 1000, 50

local path = moonlet.paths.state .. "/history"

local history = {
  ---Oldest first, and safe to show.
  ---@type string[]
  entries = {},
  ---What each label in them stands for.
  ---@type table<string, string>
  labelled = {},
}
moonlet.store.history = history

---@type { bytes: integer, label?: string }[]
local held = {}
local held_bytes, label_count, latest, has_failed = 0, 0, nil, false

---@param text string
local function remember(text)
  local shown, lines, label = text, select(2, text:gsub("\n", "")) + 1, nil
  if lines > MAX_SHOWN_LINES or #text > MAX_SHOWN_BYTES or moonlet.term.clean(text) ~= text then
    local start = moonlet.text.clip(text:match("^[^%c]*"), START_BYTES)
    start, label_count = moonlet.term.clean(start) == start and start or "", label_count + 1
    label = ("[earlier %d: %d bytes]"):format(label_count, #text - #start)
    shown, history.labelled[label] = start .. label, text:sub(#start + 1)
  end
  table.insert(history.entries, shown)
  table.insert(held, { bytes = #text, label = label })
  latest, held_bytes = text, held_bytes + #text
  while held[2] and (#held > MAX_ENTRIES or held_bytes > MAX_HELD_BYTES) do
    local oldest = table.remove(held, 1)
    table.remove(history.entries, 1)
    history.labelled[oldest.label or ""], held_bytes = nil, held_bytes - oldest.bytes
  end
end

function history.load()
  local size = (moonlet.fs.stat(path) or { size = 0 }).size
  local recent = size > 0 and moonlet.fs.read(path, { offset = math.max(size - READ_BYTES, 0) }) or ""
  for line in recent:gmatch("[^\n]+") do
    local entry = moonlet.json.decode(line)
    if type(entry) == "table" and entry.version == VERSION and type(entry.text) == "string" then
      remember(entry.text)
    end
  end
  if size > MAX_FILE_BYTES and not moonlet.settings.no_session then
    moonlet.fs.update(path, function(old)
      -- Another REPL may have added to it, or trimmed it, since it was read.
      return old and #old > MAX_FILE_BYTES and (old:sub(-READ_BYTES):match("\n(.*)") or "") or nil
    end, { private = true })
  end
end

---As in a shell, a line that starts with a space. Also an unknown command, which may be /secret mistyped.
---@param text string
---@return boolean
local function is_private(text)
  local name = slash.parse(text)
  return text:find("^ ") ~= nil
    or name ~= nil and not slash.find(name)
    or require("front.secrecy").hide(text) ~= text
end

---@param text string
function history.add(text)
  if not text:find("%S") or text == latest then
    return
  end
  remember(require("front.secrecy").hide(text, ""))
  if not (#text > MAX_STORED_BYTES or has_failed or moonlet.settings.no_session or is_private(text)) then
    local line = moonlet.json.encode({ version = VERSION, text = moonlet.text.masked(text) }) .. "\n"
    local written, why = moonlet.fs.write(path, line, { append = true, private = true })
    if not written then
      has_failed = true
      warn("can't save the input history: " .. why)
    end
  end
end

return history
