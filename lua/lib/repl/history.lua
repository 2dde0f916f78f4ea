-- What was typed before, in this session and in earlier ones. The file has a JSON object a line.

local VERSION = 1
local READ_BYTES, MAX_FILE_BYTES, MAX_ENTRY_BYTES = 64 * 1024, 512 * 1024, 16 * 1024
local MAX_ENTRIES = 1000

local path = moonlet.paths.state .. "/history"

local history = {
  ---Oldest first, and safe to show.
  ---@type string[]
  entries = {},
}

---@param text string
local function remember(text)
  table.insert(history.entries, moonlet.term.clean(text))
  if #history.entries > MAX_ENTRIES then
    table.remove(history.entries, 1)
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
    moonlet.fs.write(path, recent:match("\n(.*)") or "", { private = true })
  end
end

local has_failed = false

---As in a shell, a line that starts with a space is not stored. Nor is one that may hold a key.
---@param text string
function history.add(text)
  if not text:find("%S") or #text > MAX_ENTRY_BYTES or text == history.entries[#history.entries] then
    return
  end
  remember(text)
  local is_private = text:find("^ ")
    or text:find("^/secret%s")
    or text:find("^/login%s")
    or text:find("^/config%s+%S+%s")
  if not (is_private or has_failed or moonlet.settings.no_session) then
    local line = moonlet.json.encode({ version = VERSION, text = moonlet.text.masked(text) }) .. "\n"
    local written, why = moonlet.fs.write(path, line, { append = true, private = true })
    if not written then
      has_failed = true
      warn("can't save the input history: " .. why)
    end
  end
end

return history
