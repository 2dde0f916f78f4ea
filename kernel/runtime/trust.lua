-- A project's say-so counts only once the user has agreed to that very content.

local errors = require("runtime.errors")
local fs = require("runtime.fs")
local native = require("native")
local operations = require("runtime.operations")
local paths = require("runtime.paths")
local settings = require("runtime.settings")

local STORE_VERSION = 1
local NONE = {}

---For the bundled features, and no part of the public API.
---@class moonlet
---@field _trust_so_far fun(): moonlet.TrustSoFar

local trust = {}

---The first content seen under each name. `--trust` covers that, and not what a command plants later.
---@type table<string, string>
local first_seen = {}
---@type table<string, string>
local agreed_for_now = {}

---@return string
local function store_path()
  return paths.known.state .. "/trust.json"
end

---@param text? string nil if there is no file
---@return table? store
---@return string? why
local function parse(text)
  local store = not text and { version = STORE_VERSION, projects = {} } or native.json_decode(text or "")
  if type(store) ~= "table" or store.version ~= STORE_VERSION or type(store.projects) ~= "table" then
    return nil,
      store_path()
        .. " is damaged or from a newer moonlet, so no trust is remembered; delete it to start afresh"
  end
  return store
end

---JSON holds only UTF-8, and two paths that differ in other bytes must not share their trust.
---@param text string
---@return string
local function storable(text)
  return utf8.len(text) and text or "base64:" .. native.base64(text)
end

---@param name string
---@return string
local function key_of(name)
  return storable(paths.original_project() .. "\0" .. name)
end

---@param name string
---@param content string
---@return boolean
function trust.is_granted(name, content)
  local key, hash = key_of(name), native.hash(content)
  local inherited = (paths.known._stand_in or NONE).trust or { first_seen = NONE, agreed = NONE }
  first_seen[key] = first_seen[key] or inherited.first_seen[key] or hash
  local is_agreed = agreed_for_now[key] == hash or inherited.agreed[key] == hash
  if content == "" or is_agreed or (settings.values.trust and first_seen[key] == hash) then
    return true
  end
  local store = parse((native.read(store_path())))
  local agreed = store and store.projects[storable(paths.original_project())]
  return type(agreed) == "table" and agreed[storable(name)] == hash
end

---Trusts the content until this process ends.
---@param name string
---@param content string
function trust.grant_for_now(name, content)
  agreed_for_now[key_of(name)] = native.hash(content)
end

---For a moonlet that works for this one, so that its --trust covers no more than ours does.
---@return moonlet.TrustSoFar
function trust.so_far()
  return { first_seen = first_seen, agreed = agreed_for_now }
end

---@param name string
---@param content string
local function remember(name, content)
  local _, problem = fs.update(store_path(), function(old)
    local store, why = parse(old)
    if not store then
      return nil, why
    end
    local project = storable(paths.original_project())
    store.projects[project] = store.projects[project] or {}
    store.projects[project][storable(name)] = native.hash(content)
    return native.json_encode(store, true) .. "\n"
  end, { private = true })
  if problem then
    warn(problem)
  end
end

---Asks the user, unless they have agreed before.
---@param claim moonlet.TrustClaim
---@return boolean
function trust.check(claim)
  errors.expect_fields(claim, { name = "string", content = "string", description = "string|nil" }, "trust")
  if trust.is_granted(claim.name, claim.content) then
    return true
  elseif not claim.description then
    return false
  end
  local question = ("%s has %s. That can run anything, as you. Trust it?"):format(
    paths.original_project(),
    claim.description
  )
  local answer = operations.call("ask", { kind = "confirm", question = question })
  if answer.is_error or answer.text ~= "yes" then
    return false
  end
  trust.grant_for_now(claim.name, claim.content)
  remember(claim.name, claim.content)
  return true
end

return trust
