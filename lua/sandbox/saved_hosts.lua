-- The hosts for which the user answered "always" in this project.

local lists = require("std.lists")
local patterns = require("sandbox.host_patterns")

local fs, json = moonlet.fs, moonlet.json

local VERSION = 1
local FORMAT = {
  type = "object",
  required = { "version", "hosts" },
  properties = { version = { enum = { VERSION } }, hosts = { type = "array", items = { type = "string" } } },
}

local saved = {}

---@return string
local function path()
  return ("%s/hosts/%s.json"):format(moonlet.paths.state, moonlet.hash(moonlet.paths.project):sub(1, 16))
end

---@param content? string nil if there is no file
---@return string[]? hosts
---@return string? why
local function parse(content)
  local stored = not content and { version = VERSION, hosts = json.array() } or json.decode(content or "")
  if stored and json.check(FORMAT, stored) and patterns.check_all(stored.hosts) then
    return stored.hosts
  end
  return nil,
    path() .. " is damaged or from a newer moonlet, so no saved host counts; delete it to start afresh"
end

---@return string[]
function saved.list()
  local hosts, why = parse(fs.stat(path()) and (fs.read(path()) or ""))
  if why then
    require("std.once").warn(why)
  end
  return hosts or {}
end

---@param host string
---@param is_allowed boolean
---@return true?, string?
function saved.set(host, is_allowed)
  return fs.update(path(), function(old)
    local hosts, why = parse(old)
    local kept = hosts and lists.extend(json.array(), lists.without(hosts, { host }))
    if not kept then
      return nil, why
    end
    kept[#kept + 1] = is_allowed and host or nil
    return json.encode(
      { version = VERSION, project = moonlet.paths.project, hosts = kept },
      { pretty = true }
    ) .. "\n"
  end, { private = true })
end

return saved
