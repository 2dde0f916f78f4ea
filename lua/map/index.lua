-- What each source file defines and mentions. A file is read again only when its time or size has changed.

local definitions = require("map.definitions")

local CACHE_VERSION = 2
local MAX_FILES = 20000
local MAX_FILE_BYTES = 512 * 1024
local SECONDS_BETWEEN_PAUSES = 0.05

---@class map.File
---@field path string below the mapped folder
---@field stamp string
---@field definitions string see `definitions.of`
---@field words string each word in it that it doesn't define, once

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
---@param stamp string
---@param source string
---@return map.File
local function read(path, stamp, source)
  source = moonlet.text.masked(source)
  local defined = definitions.of(path, source)
  local seen, words = {}, {}
  for name in defined:gmatch("(%S+)[^\n]*\n") do
    seen[name] = true
  end
  -- For so many short matches, Lua's own pattern is faster than a regex.
  for word in source:gmatch("[%a_][%w_][%w_]+") do
    if not seen[word] then
      seen[word] = true
      words[#words + 1] = word
    end
  end
  return { path = path, stamp = stamp, definitions = defined, words = table.concat(words, " ") }
end

---A cache that is damaged, or from another version, is as good as none.
---@param path string
---@return table<string, map.File>
local function read_cache(path)
  local cache = moonlet.json.decode(moonlet.fs.read(path) or "")
  local files = {}
  if type(cache) == "table" and cache.version == CACHE_VERSION and cache.moonlet == moonlet.version then
    for _, file in ipairs(cache.files) do
      files[file.path] = file
    end
  end
  return files
end

---@param path string
---@param files map.File[]
local function write_cache(path, files)
  local cache = { version = CACHE_VERSION, moonlet = moonlet.version, files = moonlet.json.array(files) }
  local _, why = moonlet.fs.write(path, moonlet.json.encode(cache), { private = true })
  if why then
    warn("the map is not cached: " .. why)
  end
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
---@return map.File[]? files
---@return boolean|string truncated_or_why
function index.scan(root, hidden)
  local paths, truncated = moonlet.fs.walk(root, { hidden = hidden })
  if not paths then
    return nil, truncated
  end
  local cache_path = ("%s/maps/%s.json"):format(moonlet.paths.state, moonlet.hash(root):sub(1, 16))
  local cached = read_cache(cache_path)
  local files = {}
  local has_changed = false
  for _, path in ipairs(paths) do
    local whole = root:gsub("/$", "") .. "/" .. path
    local stat = stat_source(whole)
    if stat and #files >= MAX_FILES then
      truncated = true
      break
    elseif stat and stat.size <= MAX_FILE_BYTES then
      local stamp = ("%.6f %d"):format(stat.modified, stat.size)
      local file = cached[path]
      if not file or file.stamp ~= stamp then
        file = read(path, stamp, moonlet.fs.read(whole) or "")
        has_changed = true
      end
      table.insert(files, file)
      cached[path] = nil
    end
    index.pause()
  end
  local has_lost_files = next(cached) ~= nil
  if (has_changed or has_lost_files) and not moonlet.settings.no_session then
    write_cache(cache_path, files)
  end
  return files, truncated
end

return index
