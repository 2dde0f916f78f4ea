-- The stored sessions: listing, finding and reading them, without opening or changing one.

local head = require("sessions.head")

local fs, json = moonlet.fs, moonlet.json

local LABEL_VERSION = 1
local MAX_IDS_NAMED = 5
local MAX_LINE = 128 * 1024 * 1024

---@class sessions.Stored
---@field id string
---@field path string
---@field modified number
---@field cwd? string the folder in which it began
---@field name? string
---@field title? string its name, or else how it begins

local sessions = { FORMAT_VERSION = 1 }

---A name is kept beside the log, so that a list need not read whole logs.
---@param path string
---@return string
local function label_path(path)
  return (path:gsub("%.jsonl$", ".json"))
end

---@param path string
---@return string?
function sessions.name(path)
  local label = json.decode(fs.read(label_path(path)) or "")
  return type(label) == "table" and type(label.name) == "string" and label.name or nil
end

---@param path string
---@param name string
---@return true?, string?
function sessions.rename(path, name)
  local label = json.encode({ version = LABEL_VERSION, name = moonlet.text.masked(name) })
  return fs.write(label_path(path), label .. "\n", { private = true })
end

---@param session sessions.Stored
---@return sessions.Stored
local function describe(session)
  local cwd, words = head.read(session.path)
  session.cwd = cwd
  session.name = sessions.name(session.path)
  session.title = head.title(session.name or words or "")
  return session
end

---@param path string
---@return sessions.Stored
function sessions.at(path)
  local modified = (fs.stat(path) or {}).modified or 0
  return describe({ id = path:match("([^/]*)%.jsonl$"), path = path, modified = modified })
end

---A handoff or a fork can write two logs within one tick of the file clock. The one begun last is then the newer.
---@param found sessions.Stored[]
local function sort_newest_first(found)
  local begun = {}
  table.sort(found, function(a, b)
    if a == b or a.modified ~= b.modified then
      return a.modified > b.modified
    end
    begun[a], begun[b] = begun[a] or head.begun(a.path), begun[b] or head.begun(b.path)
    return begun[a] > begun[b]
  end)
end

---@param all? boolean of every folder, not just the workspace
---@param prefix string
---@return sessions.Stored[] newest_first
local function scan(all, prefix)
  local root = moonlet.paths.state .. "/sessions/"
  local folders = all and fs.list(root) or { moonlet.paths.sessions:sub(#root + 1) }
  local found = {}
  for _, name in ipairs(folders) do
    for _, file in ipairs(fs.list(root .. name) or {}) do
      local path = root .. name .. "/" .. file
      local stat = file:sub(-6) == ".jsonl" and file:sub(1, #prefix) == prefix and fs.stat(path)
      -- A full disk can leave an empty file.
      if stat and stat.kind == "file" and stat.size > 0 then
        found[#found + 1] = { id = file:sub(1, -7), path = path, modified = stat.modified }
      end
    end
  end
  sort_newest_first(found)
  return found
end

---@param options? { all?: boolean, limit?: integer }
---@return sessions.Stored[] newest_first
---@return integer total how many there are without the limit
function sessions.list(options)
  options = options or {}
  local found, listed = scan(options.all, ""), {}
  for index = 1, math.min(#found, options.limit or #found) do
    listed[index] = describe(found[index])
  end
  return listed, #found
end

---@param prefix string the start of an id in any folder, or the name of a session of this one
---@return sessions.Stored?, string?
function sessions.find(prefix)
  local found = scan(true, prefix)
  if not found[1] then
    for _, session in ipairs(scan(false, "")) do
      if sessions.name(session.path) == prefix then
        table.insert(found, session)
      end
    end
  end
  local ids = {}
  for index, session in ipairs(found) do
    if session.id == prefix or #found == 1 then
      return describe(session)
    elseif index <= MAX_IDS_NAMED then
      ids[index] = session.id
    end
  end
  if found[1] then
    return nil, ('more than one session matches "%s": %s'):format(prefix, table.concat(ids, ", "))
  end
  return nil, ('no session id begins with "%s"; /sessions lists them'):format(prefix)
end

---Each line's number, and its entry or else false. Raises if the file can't be read.
---@param path string
---@return function iterator
---@return nil
---@return nil
---@return moonlet.Stream closed_by_the_loop
function sessions.lines(path)
  local file = assert(fs.open(path))
  local number = 0
  file.limit = MAX_LINE
  local read_line = file:lines()
  local function next_line()
    local line = read_line()
    number = number + 1
    if line and not line:find("%S") then
      return next_line()
    elseif line then
      local entry = json.decode(line)
      return number, type(entry) == "table" and type(entry.type) == "string" and entry
    end
  end
  return next_line, nil, nil, file
end

---Every intact entry of a stored log, the header first: `for entry in sessions.entries(path) do`.
---@param path string
---@return function iterator
---@return nil
---@return nil
---@return moonlet.Stream closed_by_the_loop
function sessions.entries(path)
  local next_line, _, _, file = sessions.lines(path)
  local function next_entry()
    local number, entry = next_line()
    if number and not entry then
      return next_entry()
    end
    return entry
  end
  return next_entry, nil, nil, file
end

return sessions
