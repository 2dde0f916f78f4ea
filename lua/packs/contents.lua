-- What an installed pack holds, as the features that use it need it.

local lists = require("std.lists")
local pins = require("packs.pins")

local fs = moonlet.fs

---A folder that was put there by hand, or by the first release, runs no hook or server that nobody was told of.
local PLAIN =
  { skills = { "skills" }, commands = { "commands" }, agents = { "agents" }, hooks = {}, mcpServers = {} }

---@class packs.Contents: skills.Pack
---@field parts packs.Parts
---@field pin? packs.Pin
local Contents = {}
Contents.__index = Contents

---@param name string
---@param root? string where it is, if not yet in its place
---@param pin? packs.Pin
---@return packs.Contents
function Contents.of(name, root, pin)
  root, pin = root or pins.FOLDER .. "/" .. name, pin or pins.read(name)
  local parts = pin and pin.parts or PLAIN
  local self = { name = parts.name or name, root = root, parts = parts, pin = pin, paths = {} }
  self.other_name, self.is_reported = self.name ~= name and name or nil, parts ~= PLAIN
  self.data = ("%s/pack-data/%s"):format(moonlet.paths.state, name)
  for _, kind in ipairs({ "skills", "commands", "agents" }) do
    self.paths[kind] = {}
    for index, path in ipairs(parts[kind]) do
      self.paths[kind][index] = path == "." and root or root .. "/" .. path
    end
  end
  return setmetatable(self, Contents)
end

---@return table<string, string>
function Contents:variables()
  local variables = {}
  for _, prefix in ipairs({ "CLAUDE", "MOONLET" }) do
    variables[prefix .. "_PLUGIN_ROOT"], variables[prefix .. "_PLUGIN_DATA"] = self.root, self.data
  end
  for name, default in pairs(self.parts.options or {}) do
    variables[name] = os.getenv(name) or default
  end
  return variables
end

---@param item string|table a file, or what would be in it
---@param kind "hooks"|"mcpServers" the key that may stand around it
---@return any value
---@return string? why
function Contents:value_of(item, kind)
  ---@type any, string?
  local value, why = item, nil
  if type(item) == "string" then
    value, why = require("front.json_file")(self.root .. "/" .. item)
  end
  if not value then
    return nil, (why or ""):sub(#self.root + 2)
  end
  local text = moonlet.json.encode(value[kind] or value):gsub("%${user_config%.([%w_.-]+)}", function(key)
    return "${CLAUDE_PLUGIN_OPTION_" .. key:upper():gsub("%W", "_") .. "}"
  end)
  return (moonlet.json.decode(text))
end

---@return hooks.Hook[]
---@return string[] left_out
function Contents:hooks()
  local hooks, left_out = {}, {}
  local source = { name = self.name, variables = self:variables() }
  for _, item in ipairs(self.parts.hooks) do
    local value, why = self:value_of(item, "hooks")
    -- Of a broken file, the text still tells whether a guard is in it.
    local found = require("hooks.api").read(value or fs.read(self.root .. "/" .. item) or "", source)
    lists.extend(hooks, found.hooks)
    lists.extend(
      left_out,
      why and { why, found.hooks[1] and "its guards, so every call asks" } or found.skipped
    )
  end
  return hooks, left_out
end

---@param value any
---@param variables table<string, string>
---@return any value with those filled in
local function fill(value, variables)
  if type(value) == "string" then
    return (value:gsub("%${([%w_]+)[^${}]*}", variables))
  end
  for key, inner in pairs(type(value) == "table" and value or {}) do
    value[key] = fill(inner, variables)
  end
  return value
end

---@return mcp.Definitions
---@return string[] left_out
function Contents:servers()
  local servers, left_out, variables = {}, {}, self:variables()
  for _, item in ipairs(self.parts.mcpServers) do
    local value, why = self:value_of(item, "mcpServers")
    local usable, problems = require("mcp.api").sift(type(value) == "table" and value or {})
    lists.extend(left_out, why and { why } or problems)
    for name, definition in pairs(usable) do
      servers[name] = (definition.command or definition.url) and fill(definition, variables)
      definition.env = definition.command and (definition.env or {})
      for _, variable in ipairs(definition.env and { "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA" } or {}) do
        definition.env[variable] = variables[variable]
      end
    end
  end
  return servers, left_out
end

return Contents
