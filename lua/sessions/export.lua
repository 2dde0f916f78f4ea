-- /export: all that was said in a session, also what was later masked or summarised.

local formats = require("sessions.formats")
local listing = require("sessions.listing")
local new_file = require("std.new_file")
local sessions = require("sessions.store")

local fs = moonlet.fs

local MAX_PRINTED_BYTES = 32 * 1024 * 1024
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
      add("data", "Call: " .. tostring(call.name), call.args or {})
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

---Hands the document over an entry at a time, so that a log of any length can be exported.
---@param session sessions.Stored
---@param format sessions.Format
---@param write fun(text: string): string? returns a reason to stop
---@return string? problem
local function render(session, format, write)
  local masked = moonlet.text.masked
  write(format.mark .. masked(format.start(session.title ~= "" and session.title or session.id)))
  for line, entry in sessions.lines(session.path) do
    local parts = {}
    local function add(kind, heading, content)
      parts[#parts + 1] = { kind = kind, heading = heading, content = content }
    end
    if not (entry and pcall(describe, entry, add)) then
      add("words", "Damage", ("Line %d of the log can't be read."):format(line))
    elseif entry.type == "session" and entry.version ~= sessions.FORMAT_VERSION then
      return ("the session's format is version %s; upgrade moonlet"):format(entry.version)
    end
    for _, part in ipairs(parts) do
      local content = part.content
      local text = type(content) == "table" and moonlet.json.encode(content, { pretty = true })
        or tostring(content)
      local problem = write(masked(format[part.kind](part.heading, moonlet.term.clean(text))))
      if problem then
        return problem
      end
    end
  end
end

---@param session sessions.Stored
---@param format sessions.Format
---@return string?, string?
local function as_text(session, format)
  local parts, size = {}, 0
  local problem = render(session, format, function(text)
    parts[#parts + 1], size = text, size + #text
    if size > MAX_PRINTED_BYTES then
      return ("a printed export is limited to %d MiB; name a file for it"):format(MAX_PRINTED_BYTES >> 20)
    end
  end)
  return not problem and table.concat(parts) or nil, problem
end

---@param session sessions.Stored
---@param format sessions.Format
---@param path string
---@return string? problem
local function save(session, format, path)
  local stat = fs.stat(path)
  local is_empty = stat and stat.kind == "file" and stat.size == 0
  if stat and not is_empty and fs.read(path, { limit = #format.mark }) ~= format.mark then
    return path .. " exists and is not an earlier export; name another file"
  elseif stat and stat.mode & tonumber("200", 8) == 0 then
    return path .. " is read-only; name another file"
  end
  local file <close> = new_file(path, { mode = tonumber("600", 8) })
  return render(session, format, function(text)
    file:write(text)
  end) or select(2, file:keep())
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
  if wanted.file == "-" then
    return as_text(session, format)
  end
  local path = fs.resolve(wanted.file or ("session-%s.%s"):format(session.id, extension))
  local problem = save(session, format, path)
  if problem then
    return nil, problem
  end
  return { text = ("Wrote session %s to %s"):format(session.id, path), details = { path = path } }
end

return export
