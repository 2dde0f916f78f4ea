-- /export: all that was said in a session, also what was later masked or summarised.

local formats = require("sessions.formats")
local listing = require("sessions.listing")
local sessions = require("sessions.store")

local fs = moonlet.fs

local MAX_BYTES = 32 * 1024 * 1024
local FORMAT_NAMES = { md = "md", markdown = "md", html = "html", htm = "html" }

---@param entry table
---@param add fun(kind: "words"|"data", heading: string, text: any)
local function describe(entry, add)
  if entry.type == "user" and entry.source then
    add("data", "Note: " .. tostring(entry.source), entry.text)
  elseif entry.type == "user" then
    add("words", "User", entry.text)
  elseif entry.type == "reply" then
    if (entry.text or "") ~= "" then
      add("words", "Assistant", entry.text)
    end
    for _, call in ipairs(entry.calls or {}) do
      add("data", "Call: " .. tostring(call.name), moonlet.json.encode(call.args or {}, { pretty = true }))
    end
  elseif entry.type == "result" then
    add("data", (entry.is_error and "Failed: " or "Result: ") .. tostring(entry.name), entry.text)
  elseif entry.type == "compaction" then
    add("data", "Summary", entry.summary)
  elseif entry.type == "rewind" then
    add("words", "Rewind", "The conversation went back to an earlier point.")
  end
  if entry.images then
    add("words", "Images", #entry.images .. " left out.")
  end
end

---@param session sessions.Stored
---@param format sessions.Format
---@return string?, string?
local function render(session, format)
  local title = session.title ~= "" and session.title or session.id
  local parts = { format.mark, format.start(title) }
  local size = 0
  local function add(kind, heading, text)
    parts[#parts + 1] = format[kind](heading, moonlet.term.clean(tostring(text)))
    size = size + #parts[#parts]
  end
  for line, entry in sessions.lines(session.path) do
    if not (entry and pcall(describe, entry, add)) then
      add("words", "Damage", ("Line %d of the log can't be read."):format(line))
    elseif entry.type == "session" and entry.version ~= sessions.FORMAT_VERSION then
      return nil, ("the session's format is version %s; upgrade moonlet"):format(entry.version)
    elseif size > MAX_BYTES then
      return nil,
        ("an export is limited to %d MiB; the whole log is %s"):format(MAX_BYTES >> 20, session.path)
    end
  end
  return moonlet.text.masked(table.concat(parts))
end

---@param text string
---@return { id?: string, format?: string, file?: string }
local function read_arguments(text)
  local wanted = {}
  while text ~= "" and not wanted.file do
    local word, rest = text:match("^(%S+)%s*(.*)$")
    if FORMAT_NAMES[word] then
      wanted.format = FORMAT_NAMES[word]
    elseif not wanted.id and word:find("^%w[%w_-]*$") and (word:find("^%x+$") or sessions.find(word)) then
      wanted.id = word
    else
      wanted.file = text
    end
    text = rest
  end
  wanted.format = wanted.format or FORMAT_NAMES[(wanted.file or ""):lower():match("%.(%a+)$")]
  return wanted
end

local export = {}

---@param text string
---@param agent moonlet.Agent
---@return any, string?
function export.export(text, agent)
  local wanted = read_arguments(text)
  local session, failure = listing.meant(wanted.id, agent)
  if not session then
    return failure
  end
  local extension = wanted.format or "md"
  local format = formats[extension]
  local document, why = render(session, format)
  if not document or wanted.file == "-" then
    return document, why
  end
  local path = fs.resolve(wanted.file or ("session-%s.%s"):format(session.id, extension))
  local stat = fs.stat(path)
  if stat and stat.size > 0 and fs.read(path, { limit = #format.mark }) ~= format.mark then
    return nil, path .. " exists and is not an earlier export; name another file"
  end
  local written, problem = fs.write(path, document, { mode = tonumber("600", 8) })
  if not written then
    return nil, problem
  end
  return { text = ("Wrote session %s to %s"):format(session.id, path), details = { path = path } }
end

return export
