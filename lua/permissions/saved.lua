-- The allow rules that the user saved for this project.

local rule = require("permissions.rule")

local fs, json = moonlet.fs, moonlet.json

local VERSION = 1
local FORMAT = {
  type = "object",
  required = { "version", "allow" },
  properties = { version = { enum = { VERSION } }, allow = { type = "array", items = { type = "string" } } },
}

local saved = {}

---@type string[]?
local cached

---Not in the project, where a command or a commit could add to them.
---@return string
local function path()
  return ("%s/rules/%s.json"):format(moonlet.paths.state, moonlet.hash(moonlet.paths.project):sub(1, 16))
end

---@return string[]? texts
---@return string? why
local function read()
  if not fs.stat(path()) then
    return {}
  end
  local stored = json.decode(fs.read(path()) or "")
  if stored and json.check(FORMAT, stored) and rule.check_all(stored.allow, "allow") then
    return stored.allow
  end
  return nil,
    path() .. " is damaged or from a newer moonlet, so no saved rule counts; delete it to start afresh"
end

---@param texts string[]
---@return true?, string?
local function write(texts)
  cached = nil
  local stored = { version = VERSION, project = moonlet.paths.project, allow = texts }
  return fs.write(path(), json.encode(stored, { pretty = true }) .. "\n", { private = true })
end

---@param texts string[]
---@param unwanted string
---@return string[]
local function without(texts, unwanted)
  local kept = json.array()
  for _, text in ipairs(texts) do
    kept[#kept + 1] = text ~= unwanted and text or nil
  end
  return kept
end

---@return string[]
function saved.texts()
  if not cached then
    local texts, why = read()
    if why then
      warn(why)
    end
    cached = texts or {}
  end
  return cached
end

---@param text string
---@return true?, string?
function saved.add(text)
  local texts, why = read()
  why = why or select(2, rule.parse(text, "allow"))
  if why or not texts then
    return nil, why
  end
  local kept = without(texts, text)
  table.insert(kept, text)
  return write(kept)
end

---@param text string
---@return true?, string?
function saved.forget(text)
  local texts, why = read()
  if not texts then
    return nil, why
  end
  local kept = without(texts, text)
  if #kept == #texts then
    return nil, ("%s is not a saved rule; /permissions lists them"):format(text)
  end
  return write(kept)
end

return saved
