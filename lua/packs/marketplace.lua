-- A marketplace, in Claude Code's format: a list of plugins, and where each is.

local glyphs = require("front.glyphs")
local json_file = require("front.json_file")
local lists = require("std.lists")
local pins = require("packs.pins")
local source = require("packs.source")

local fs = moonlet.fs

local SUMMARY_BYTES = 100

---@class packs.Marketplace
---@field tree packs.Tree
---@field entries table[] each has a `name`
---@field plugin_root? string the folder that bare paths start in
local Marketplace = {}
Marketplace.__index = Marketplace

---@param value any
---@return string?
local function text(value)
  return type(value) == "string" and value ~= "" and value or nil
end

---@param tree packs.Tree
---@return packs.Marketplace? marketplace nil if it is none
---@return string? why it can't be read
function Marketplace.read(tree)
  local path = source.inside(tree.folder, ".claude-plugin/marketplace.json")
  if not (path and fs.stat(path)) then
    return nil
  end
  local file, why = json_file(path)
  if not (file and type(file.plugins) == "table") then
    return nil,
      why and why:sub(#tree.folder + 2) or '.claude-plugin/marketplace.json has no list of "plugins"'
  end
  local entries = lists.filter(file.plugins, function(entry)
    return type(entry) == "table" and text(entry.name)
  end)
  local plugin_root = type(file.metadata) == "table" and text(file.metadata.pluginRoot) or nil
  return (setmetatable({ tree = tree, entries = entries, plugin_root = plugin_root }, Marketplace))
end

---@return string[]
function Marketplace:names()
  local names = {}
  for index, entry in ipairs(self.entries) do
    names[index] = entry.name
  end
  return names
end

---@param wanted string a name, a glob, or "all"
---@return table[] entries
function Marketplace:select(wanted)
  -- Claude Code's users write plugin@marketplace.
  local pattern = wanted:gsub("@.*", ""):lower()
  local found = lists.filter(self.entries, function(entry)
    return entry.name == wanted or moonlet.text.glob(pattern, (pins.fit_name(entry.name) or ""):lower())
  end)
  return not found[1] and wanted == "all" and self.entries or found
end

---@param address string as the user wrote it
---@return string
function Marketplace:describe(address)
  local lines = { ("%s is a marketplace, with these plugins:"):format(address) }
  for _, entry in ipairs(self.entries) do
    local whole = (text(entry.description) or ""):gsub("%s+", " ")
    local summary = moonlet.text.clip(whole, SUMMARY_BYTES)
    table.insert(
      lines,
      ("  %s  %s%s"):format(entry.name, summary, summary == whole and "" or glyphs.own("…"))
    )
  end
  table.insert(
    lines,
    ("/install %s PLUGIN... installs some, and the word all in their place installs all."):format(address)
  )
  return table.concat(lines, "\n")
end

---@param entry table
---@return string? folder if the plugin is in this repository, and is there
function Marketplace:folder_of(entry)
  local given = entry.source or "."
  local path = text(given) or type(given) == "table" and not (given.url or given.repo) and text(given.path)
  for _, base in ipairs(path and { self.plugin_root or ".", "." } or {}) do
    local folder = source.inside(self.tree.folder, base .. "/" .. path)
    if folder and (fs.stat(folder) or {}).kind == "folder" then
      return folder
    end
  end
end

---@return table? entry if the repository is just that plugin, so that there is nothing to choose
function Marketplace:only_entry()
  local entry = not self.entries[2] and self.entries[1]
  return entry and self:folder_of(entry) == self.tree.folder and entry or nil
end

---@param entry table
---@param fetch fun(from: packs.Source): packs.Tree?, string?
---@param is_local boolean the marketplace is on this machine
---@return packs.Tree?, string?
function Marketplace:tree_of(entry, fetch, is_local)
  local folder = self:folder_of(entry)
  if folder then
    return { top = self.tree.top, folder = folder, commit = self.tree.commit }
  end
  local given = type(entry.source) == "table" and entry.source or { path = entry.source }
  local url = text(given.url) or text(given.repo) or (text(given.path) or ""):match("^%a+://.*")
  if not url and given.path then
    return nil, ("its folder, %s, is not in the marketplace"):format(given.path)
  elseif not url or given.source == "npm" or given.source == "archive" then
    return nil, ("moonlet can't install from the source %s"):format(moonlet.json.encode(entry.source))
  end
  url = source.on_github(url) or url
  -- A stranger's list must not have one of the user's own repositories copied to where the model may read it.
  if not is_local and (url:find("^file:") or not url:find("^[^/]+:")) then
    return nil, ("its source, %s, is on this machine"):format(url)
  end
  return fetch({
    url = url,
    ref = text(given.sha) or text(given.ref),
    path = url ~= given.path and text(given.path) or nil,
  })
end

return Marketplace
