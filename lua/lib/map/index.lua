-- What each source file defines and mentions. A file is read again only when its time or size has changed.

local definitions = require("map.definitions")

local CACHE_VERSION = 1
local MAX_FILES = 20000
local MAX_FILE_BYTES = 512 * 1024
local SECONDS_BETWEEN_PAUSES = 0.05

---@class map.File
---@field path string below the mapped folder
---@field stamp string
---@field definitions string see `definitions.of`
---@field words string each word in it that it doesn't define, once

local index = {}

local next_pause = 0

---Lets other tasks run now and then, and a cancel take effect.
function index.pause()
  if math.abs(next_pause - moonlet.now()) > SECONDS_BETWEEN_PAUSES then
    moonlet.sleep(0)
    next_pause = moonlet.now()
  end
end

---@param path string
---@param stamp string
---@param source string
---@return map.File
local function read(path, stamp, source)
  source = moonlet.text.masked(source)
  local defined, seen, words = definitions.of(path, source), {}, {}
  for name in defined:gmatch("(%S+)[^\n]*\n") do
    seen[name] = true
  end
  -- For so many short matches, Lua's own pattern is faster than a regex.
  for word in source:gmatch("[%a_][%w_][%w_]+") do
    if not seen[word] then
      seen[word], words[#words + 1] = true, word
    end
  end
  return { path = path, stamp = stamp, definitions = defined, words = table.concat(words, " ") }
end

---A cache that is damaged, or from another version, is as good as none.
---@param path string
---@return table<string, map.File>
local function read_cache(path)
  local cache, files = moonlet.json.decode(moonlet.fs.read(path) or ""), {}
  if type(cache) == "table" and cache.version == CACHE_VERSION and cache.moonlet == moonlet.version then
    for _, file in ipairs(cache.files) do
      files[file.path] = file
    end
  end
  return files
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
  local cached, files, has_changed = read_cache(cache_path), {}, false
  for _, path in ipairs(paths) do
    local whole = root:gsub("/$", "") .. "/" .. path
    -- A link may lead to what the rules hide.
    local is_source = definitions.understands(path) and not path:find("%.min%.js$")
    local stat = is_source and moonlet.fs.resolve(whole) == whole and moonlet.fs.stat(whole)
    if stat and #files >= MAX_FILES then
      truncated = true
      break
    elseif stat and stat.size <= MAX_FILE_BYTES then
      local file, stamp = cached[path], ("%.6f %d"):format(stat.modified, stat.size)
      if not file or file.stamp ~= stamp then
        file, has_changed = read(path, stamp, moonlet.fs.read(whole) or ""), true
      end
      files[#files + 1], cached[path] = file, nil
    end
    index.pause()
  end
  if (has_changed or next(cached)) and not moonlet.settings.no_session then
    local cache = { version = CACHE_VERSION, moonlet = moonlet.version, files = moonlet.json.array(files) }
    local _, why = moonlet.fs.write(cache_path, moonlet.json.encode(cache), { private = true })
    if why then
      warn("the map is not cached: " .. why)
    end
  end
  return files, truncated
end

return index
