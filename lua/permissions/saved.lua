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

---@param content? string nil if there is no file
---@return string[]? texts
---@return string? why
local function parse(content)
  if not content then
    return {}
  end
  local stored = json.decode(content)
  if stored and json.check(FORMAT, stored) and rule.check_all(stored.allow, "allow") then
    return stored.allow
  end
  return nil,
    path() .. " is damaged or from a newer moonlet, so no saved rule counts; delete it to start afresh"
end

---@param change fun(texts: string[]): string[]?, string? gets what is stored now, which may be newer than the cache
---@return true?, string?
local function update(change)
  cached = nil
  return fs.update(path(), function(old)
    local texts, why = parse(old)
    if texts then
      texts, why = change(texts)
    end
    local stored = { version = VERSION, project = moonlet.paths.project, allow = texts }
    return texts and json.encode(stored, { pretty = true }) .. "\n", why
  end, { private = true })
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
    local texts, why = parse(fs.stat(path()) and (fs.read(path()) or ""))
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
  local _, why = rule.parse(text, "allow")
  if why then
    return nil, why
  end
  return update(function(texts)
    local kept = without(texts, text)
    table.insert(kept, text)
    return kept
  end)
end

---@param text string
---@return true?, string?
function saved.forget(text)
  return update(function(texts)
    local kept = without(texts, text)
    if #kept == #texts then
      return nil, ("%s is not a saved rule; /permissions lists them"):format(text)
    end
    return kept
  end)
end

return saved
