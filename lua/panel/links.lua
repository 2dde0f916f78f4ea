-- Which files a text mentions, so that the page links only to what the file view would show.

local changed = require("panel.change")
local files = require("panel.files")
local http = require("front.http")
local lists = require("std.lists")

local fs, json = moonlet.fs, moonlet.json

local MAX_MENTIONS = 200
local MAX_MENTION_BYTES = 1024
local MAX_STARTS = 40
local MAX_MATCHES = 20
local MAX_INDEXED_FILES = 200000
local FILES_PER_TURN = 5000
---An index is kept for this many times as long as it took to make, so a large project is seldom searched.
local INDEX_LIFE = 30
---From here on Unicode has the scripts that put no space before a path.
local FIRST_UNSPACED = 0x2E80

local links = {}

---The paths of the files in folders, by their last part.
---@alias panel.Index table<string, string[]>

---@type panel.Index?
local kept_index

---@return panel.Index
local function make_index()
  local started, index = moonlet.now(), {}
  local paths, is_cut = fs.walk(".", { limit = MAX_INDEXED_FILES })
  -- In a part of the project, a name could seem to be the only one when it is not.
  for number, path in ipairs(not is_cut and paths or {}) do
    local name = path:match("^.*/(.*)")
    if name then
      index[name] = index[name] or {}
      table.insert(index[name], path)
    end
    if number % FILES_PER_TURN == 0 then
      moonlet.sleep(0)
    end
  end
  kept_index = index
  moonlet.spawn(function()
    moonlet.sleep(math.max(moonlet.now() - started, 0) * INDEX_LIFE)
    kept_index = kept_index ~= index and kept_index or nil
  end, { detached = true })
  return index
end

---@param code integer
---@return boolean
local function is_separator(code)
  if code < 0x80 then
    return not string.char(code):find("[%w_./\\~+$%%-]")
  end
  return code < 0xC0 or code >= 0x2000 and code < FIRST_UNSPACED
end

---@param mention string
---@return string[] endings that could be a whole path, the longest first
local function endings_of(mention)
  local endings, may_start, is_after_slash = {}, true, false
  for position, code in utf8.codes(mention) do
    endings[#endings + 1] = may_start and code ~= (" "):byte() and mention:sub(position) or nil
    -- What follows a folder is a name in that folder, and no part of it is a path of its own.
    is_after_slash = code == ("/"):byte() or is_after_slash and code >= FIRST_UNSPACED
    may_start = is_separator(code) or code >= FIRST_UNSPACED and not is_after_slash
  end
  return lists.slice(endings, math.max(#endings - MAX_STARTS, 0) + 1, #endings)
end

---@param written string
---@param index fun(): panel.Index
---@return string[] paths the one at that very path, or else those that end so
local function matches_of(written, index)
  local name = files.inside(fs.resolve(written))
  local stat = name and fs.stat(written)
  -- The name of a folder is often just a word.
  if stat and (stat.kind ~= "folder" or written:find("/", 1, true)) then
    return { name }
  end
  local matches = {}
  for _, path in ipairs(name and index()[written:match("^.*/(.*)") or written] or {}) do
    matches[#matches + 1] = path:sub(-#written - 1) == "/" .. written and path or nil
    if #matches > MAX_MATCHES then
      break
    end
  end
  return matches
end

---@param mention string
---@param index fun(): panel.Index
---@param is_shown fun(path: string): boolean
---@return { written?: string, paths: string[], truncated?: true }
local function link_of(mention, index, is_shown)
  local paths = json.array()
  for _, written in ipairs(mention:find("\0", 1, true) and {} or endings_of(mention)) do
    local matches = matches_of(written, index)
    for number = 1, math.min(#matches, MAX_MATCHES) do
      paths[#paths + 1] = is_shown(matches[number]) and matches[number] or nil
    end
    if paths[1] then
      return { written = written, paths = paths, truncated = #matches > MAX_MATCHES or nil }
    elseif matches[1] then
      -- A shorter ending would be another file than the one that is meant.
      break
    end
  end
  return { paths = paths }
end

---@param mentions any
---@return boolean
local function is_batch(mentions)
  if type(mentions) ~= "table" or #mentions > MAX_MENTIONS then
    return false
  end
  for key, mention in pairs(mentions) do
    if type(key) ~= "number" or type(mention) ~= "string" or #mention > MAX_MENTION_BYTES then
      return false
    end
  end
  return true
end

---@param session panel.Session
---@param fields table
---@return table?, front.Refusal?
function links.resolve(session, fields)
  if not is_batch(fields.mentions) then
    local usage = '"mentions" must be a list of at most %d strings, each of at most %d bytes'
    return http.refuse(400, usage:format(MAX_MENTIONS, MAX_MENTION_BYTES))
  end
  if fields.fresh == true then
    kept_index = nil
  end
  local objection_to, verdicts, own_index = files.judge(session.agent), {}, kept_index
  local function index()
    own_index = own_index or make_index()
    return own_index
  end
  ---@param path string
  local function is_shown(path)
    if verdicts[path] == nil then
      local real = fs.resolve(changed.absolute(path))
      local kind = (fs.stat(real) or {}).kind
      verdicts[path] = (kind == "file" or kind == "folder") and not objection_to(real)
    end
    return verdicts[path]
  end

  local found = json.array()
  for number, mention in ipairs(fields.mentions) do
    found[number] = link_of(mention, index, is_shown)
    -- A reply may be streaming meanwhile.
    moonlet.sleep(0)
  end
  return { links = found }
end

return links
