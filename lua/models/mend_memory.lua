-- The mends that have worked, so that a new session need not be rejected again. Servers change, so they lapse.

local json = moonlet.json

local VERSION = 1
local KEPT_SECONDS = 7 * 24 * 3600
local SHAPE = {
  type = "array",
  minItems = 1,
  items = {
    type = "object",
    required = { "note" },
    properties = {
      note = { type = "string" },
      without = { type = "array", items = { type = "string" } },
      fields = {
        type = "object",
        properties = {
          api = { enum = { "chat", "responses" } },
          efforts = { items = { enum = require("models.effort").LEVELS } },
        },
      },
      cap = { type = "integer", minimum = 1 },
    },
  },
}

moonlet.store.mends = moonlet.store.mends or {}
---All of this process's, also the brief ones, as JSON. It is false for a model that has none.
---@type table<string, string|false|nil>
local known = moonlet.store.mends

local memory = {}

---@param list any
---@return boolean
function memory.is_whole(list)
  return json.check(SHAPE, list) == true
end

---@param key string
---@return string
local function path_of(key)
  return ("%s/models/%s.mends.json"):format(moonlet.paths.state, moonlet.hash(key):sub(1, 16))
end

---@param key string
---@return string|false
local function read(key)
  local stat = moonlet.fs.stat(path_of(key))
  local file = stat
    and os.time() - stat.modified < KEPT_SECONDS
    and json.decode(moonlet.fs.read(path_of(key)) or "")
  local is_whole = type(file) == "table" and file.version == VERSION and memory.is_whole(file.mends)
  return is_whole and json.encode(file.mends) or false
end

---@param key string
---@return models.Mend[]?
function memory.recall(key)
  if known[key] == nil then
    known[key] = read(key)
  end
  return known[key] and json.decode(known[key]) or nil
end

---@param key string
---@param list? models.Mend[]
function memory.keep(key, list)
  known[key] = list and json.encode(list) or false
  local lasting = require("std.lists").filter(list or {}, function(mend)
    return not mend.is_brief
  end)
  -- If this fails, the next run only has to find out again.
  if not lasting[1] then
    moonlet.fs.remove(path_of(key))
  elseif not moonlet.settings.no_session then
    moonlet.fs.write(path_of(key), json.encode({ version = VERSION, mends = lasting }), { private = true })
  end
end

return memory
