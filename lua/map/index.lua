-- What each source file defines and mentions. A file is read again only when its time or size has changed.

local Cache = require("map.cache")
local definitions = require("map.definitions")
local encoding = require("std.encoding")

local MAX_FILES = 20000
local MAX_FILE_BYTES = 512 * 1024
local SECONDS_BETWEEN_PAUSES = 0.05

---@class map.File
---@field path string below the mapped folder
---@field definitions string see `definitions.of`
---@field words string each word in it that it doesn't define, once

---@class map.Sources
---@field root string
---@field keys string[] for each source file, its time, its size and its path below the root
---@field bytes integer of them all
---@field truncated boolean whether some were left out

local index = {}

local last_pause = 0

---Lets other tasks run now and then, and a cancel take effect.
function index.pause()
  if math.abs(moonlet.now() - last_pause) > SECONDS_BETWEEN_PAUSES then
    moonlet.sleep(0)
    last_pause = moonlet.now()
  end
end

---@param path string
---@param source string
---@return string definitions
---@return string words
local function read(path, source)
  source = moonlet.text.masked(encoding.of_file(source))
  local defined = definitions.of(path, source)
  local seen, words = {}, {}
  for name in defined:gmatch("(%S+)[^\n]*\n") do
    seen[name] = true
  end
  -- For so many short matches, Lua's own pattern is faster than a regex.
  for word in source:gmatch("[%a_\128-\255][%w_\128-\255][%w_\128-\255]+") do
    if not seen[word] then
      seen[word] = true
      words[#words + 1] = word
    end
  end
  return defined, table.concat(words, " ")
end

---@param path string absolute
---@return moonlet.Stat? stat nil unless it is a source file
local function stat_source(path)
  local is_source = definitions.understands(path) and not path:find("%.min%.js$")
  -- A link may lead to what the rules hide.
  if is_source and moonlet.fs.resolve(path) == path then
    return (moonlet.fs.stat(path))
  end
end

---@param root string
---@param hidden? string[]
---@return map.Sources?, string?
function index.sources(root, hidden)
  local paths, truncated = moonlet.fs.walk(root, { hidden = hidden })
  if not paths then
    return nil, truncated --[[@as string]]
  end
  local sources = { root = root, keys = {}, bytes = 0, truncated = truncated }
  for _, path in ipairs(paths) do
    local stat = stat_source(root:gsub("/$", "") .. "/" .. path)
    if stat and #sources.keys >= MAX_FILES then
      sources.truncated = true
      break
    elseif stat and stat.size <= MAX_FILE_BYTES then
      table.insert(sources.keys, ("%.6f %d %s"):format(stat.modified, stat.size, path))
      sources.bytes = sources.bytes + stat.size
    end
    index.pause()
  end
  return sources
end

---@param sources map.Sources
---@param number integer
---@return string path below the mapped folder
function index.path(sources, number)
  return sources.keys[number]:match("^%S+ %S+ (.*)$")
end

---Hands over one file at a time, since together they may not fit in memory.
---@param sources map.Sources
---@param visit fun(file: map.File, number: integer)
function index.each(sources, visit)
  local cache <close> = Cache.open(sources.root)
  local has_changed = cache.count ~= #sources.keys
  for _, key in ipairs(sources.keys) do
    has_changed = has_changed or not cache:has(key)
  end
  if has_changed and not moonlet.settings.no_session then
    cache:renew()
  end
  for number, key in ipairs(sources.keys) do
    local path = index.path(sources, number)
    local defined, words = cache:get(key)
    if not (defined and words) then
      local source, why = moonlet.fs.read(sources.root .. "/" .. path)
      -- Such a file must not be cached as an empty one.
      if why and why:find("not enough memory", 1, true) then
        error(why, 0)
      end
      defined, words = read(path, source or "")
    end
    cache:put(key, defined, words)
    visit({ path = path, definitions = defined, words = words }, number)
    index.pause()
  end
  cache:keep()
end

---@param root string
---@param hidden? string[]
---@return { path: string, definitions: string }[]? files
---@return boolean|string? truncated_or_why
function index.scan(root, hidden)
  local sources, why = index.sources(root, hidden)
  if not sources then
    return nil, why
  end
  local files = {}
  index.each(sources, function(file, number)
    files[number] = { path = file.path, definitions = file.definitions }
  end)
  return files, sources.truncated
end

return index
