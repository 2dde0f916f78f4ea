-- Which of a pack's files are its skills, commands, subagent types, hooks and servers. A plugin in Claude Code's format
-- says so in its manifest, and in its marketplace's entry, or leaves them in the usual places.

local json_file = require("front.json_file")
local lists = require("std.lists")
local source = require("packs.source")

local fs, json = moonlet.fs, moonlet.json

local FILE = "/.claude-plugin/plugin.json"
local USUAL = {
  skills = "skills",
  commands = "commands",
  agents = "agents",
  hooks = "hooks/hooks.json",
  mcpServers = ".mcp.json",
}
local KINDS = { "skills", "commands", "agents", "hooks", "mcpServers" }
---A key of the manifest, a usual place, and what those are.
local UNSUPPORTED = {
  { "lspServers", ".lsp.json", "its language servers" },
  { "outputStyles", "output-styles", "its output styles" },
  { "workflows", "workflows", "its workflows" },
  { "monitors", "monitors", "its monitors" },
  { "channels", "channels.json", "its channels" },
  { "settings", "settings.json", "its settings.json" },
  { "bin", "bin", "bin/, which is not added to PATH" },
  { "submodules", ".gitmodules", "its submodules" },
}

---Each list has paths within the pack. Hooks and servers may also stand there themselves.
---@class packs.Parts
---@field name? string the plugin's own
---@field skills string[]
---@field commands string[]
---@field agents string[]
---@field hooks (string|table)[]
---@field mcpServers (string|table)[]
---@field options? table<string, string> the defaults of what it lets the user set, by variable

---@param kind string
---@param given any
---@return any[]
local function items_of(kind, given)
  if given == nil or given == json.null then
    return {}
  elseif json.check({ type = "array" }, given) then
    return given
  elseif kind ~= "commands" or type(given) ~= "table" then
    return { given }
  end
  local paths = {}
  for _, command in pairs(given) do
    table.insert(paths, type(command) == "table" and command.source or command)
  end
  return paths
end

---@param folder string
---@param kind string
---@param items any[]
---@param left_out string[]
---@return (string|table)[]
local function locate(folder, kind, items, left_out)
  local found, seen = json.array(), {}
  for _, item in ipairs(items) do
    local real = type(item) == "string" and source.inside(folder, (item:gsub("^%${CLAUDE_PLUGIN_ROOT}", ".")))
    if real and fs.stat(real) then
      found[#found + 1] = not seen[real] and (real == folder and "." or real:sub(#folder + 2)) or nil
      seen[real] = true
    elseif type(item) == "table" and (kind == "hooks" or kind == "mcpServers") then
      table.insert(found, item)
    else
      table.insert(left_out, ("%s: %s is not among its files"):format(kind, json.encode(item)))
    end
  end
  return found
end

---@param written table the manifest
---@param left_out string[]
---@return table<string, string>?
local function options_of(written, left_out)
  local options = {}
  for key, option in
    pairs(json.check({ type = "object" }, written.userConfig or false) and written.userConfig or {})
  do
    local name = "CLAUDE_PLUGIN_OPTION_" .. key:upper():gsub("%W", "_")
    if
      type(option) == "table" and json.check({ type = { "string", "number", "boolean" } }, option.default)
    then
      options[name] = tostring(option.default)
    else
      table.insert(left_out, ("the question for its option %s; set %s"):format(key, name))
    end
  end
  return next(options) and options
end

---@param folder string
---@param parts packs.Parts
---@return boolean
local function has_anything(folder, parts)
  for _, path in ipairs(lists.extend(lists.extend({}, parts.commands), parts.agents)) do
    local found = path:find("%.md$") and { path }
      or fs.walk(folder .. "/" .. path, { glob = "**/*.md", ignored = true })
    if (found or {})[1] then
      return true
    end
  end
  return (parts.hooks[1] or parts.mcpServers[1] or fs.stat(folder .. "/lua")) ~= nil
end

---For skills that have no usual place: one at the top, or a folder of them. A project's own set-up, as in `.claude`,
---counts only if there is nothing else.
---@param folder string
---@param parts packs.Parts
local function look_everywhere(folder, parts)
  local is_empty = not has_anything(folder, parts)
  for _, path in ipairs(fs.walk(folder, { glob = "**/{SKILL,skill}.md", ignored = true }) or {}) do
    local is_meant = not path:find("node_modules/")
      and (is_empty or not (parts.name and path:find("/") or path:find("^%.")))
    parts.skills[#parts.skills + 1] = is_meant and (path:match("^(.*)/") or ".") or nil
  end
  for _, kind in ipairs(is_empty and { "commands", "agents" } or {}) do
    parts[kind][1] = fs.stat(folder .. "/.claude/" .. kind) and ".claude/" .. kind or nil
  end
end

local manifest = {}

---@param written table a manifest
---@return string?
local function name_of(written)
  return type(written.name) == "string" and written.name or nil
end

---@param folder string
---@return string? name the one that the plugin there gives itself
function manifest.name_in(folder)
  return name_of(json_file(folder .. FILE) or {})
end

---@param folder string real
---@param entry? table the marketplace's
---@param shares_folder? boolean with the marketplace's other plugins, so that its lists are all that it has
---@return packs.Parts
---@return string[] left_out
function manifest.parts_of(folder, entry, shares_folder)
  local written, why = json_file(folder .. FILE)
  local left_out = { why and fs.stat(folder .. FILE) and why:sub(#folder + 2) or nil }
  written, entry = written or {}, entry or {}

  ---@type table<string, any>
  local parts = { name = entry.name or name_of(written) }
  for _, kind in ipairs(KINDS) do
    local items = lists.extend(lists.extend({}, items_of(kind, entry[kind])), items_of(kind, written[kind]))
    if fs.stat(folder .. "/" .. USUAL[kind]) and not (shares_folder and items[1] and USUAL[kind] == kind) then
      table.insert(items, USUAL[kind])
    end
    parts[kind] = locate(folder, kind, items, left_out)
  end
  if not (parts.skills[1] or shares_folder) then
    look_everywhere(folder, parts)
  end
  parts.options = options_of(written, left_out)

  for _, other in ipairs(UNSUPPORTED) do
    local is_there = written[other[1]] or entry[other[1]] or parts.name and fs.stat(folder .. "/" .. other[2])
    left_out[#left_out + 1] = is_there and other[3] or nil
  end
  for _, needed in ipairs(items_of("dependencies", written.dependencies or entry.dependencies)) do
    local name = type(needed) == "table" and needed.name or needed
    left_out[#left_out + 1] = type(name) == "string" and ("the plugin %s, which it needs"):format(name) or nil
  end
  return parts, left_out
end

return manifest
