-- `/install SOURCE [PLUGIN...]`: which packs that means.

local Marketplace = require("packs.marketplace")
local lists = require("std.lists")
local pins = require("packs.pins")
local source = require("packs.source")
local words_of = require("std.words")

local fs = moonlet.fs

---A folder's name may have spaces, and a shell has taken the quotes away. So the longest start that exists is it.
---@param text string
---@return string address
---@return string[] plugins
local function split(text)
  local start = text
  while start do
    if fs.stat(start) or fs.stat(start:match("^(.+)#%S+$") or start) then
      return start, words_of(text:sub(#start + 1))
    end
    start = start:match("^(.*%S)%s+%S+$")
  end
  local words = words_of(text)
  return table.remove(words, 1), words
end

---@param batch packs.Batch
---@param marketplace packs.Marketplace
---@param from packs.Source
---@param wanted string[]
local function add_plugins(batch, marketplace, from, wanted)
  local is_done = {}
  for _, word in ipairs(wanted) do
    local entries = marketplace:select(word)
    if not entries[1] then
      local advice = moonlet.text.suggest(word, marketplace:names()):match(".+")
        or "; name none to see the list"
      batch:fail(('the marketplace has no plugin "%s"%s'):format(word, advice))
    end
    for _, entry in ipairs(entries) do
      local present = entries[2] and pins.find(pins.fit_name(entry.name) or entry.name)
      if present and (pins.read(present) or {}).url == from.url and not is_done[entry] then
        batch:say(entry.name .. " is installed already.")
      elseif not is_done[entry] then
        batch:add(entry.name, from, entry)
      end
      is_done[entry] = true
    end
  end
end

---The first release made one pack of any such repository, under the repository's name. Scripts may count on that.
---@param tree packs.Tree
---@return boolean
local function has_released_form(tree)
  return tree.commit ~= nil
    and lists.find({ "lua", "skills", "commands", "agents" }, function(name)
        return fs.stat(tree.folder .. "/" .. name)
      end)
      ~= nil
end

---@param batch packs.Batch
---@param text string
return function(batch, text)
  local address, wanted = split(text)
  local from, is_in_full = source.parse(address)
  local name, shown = source.name_of(from) or address, pins.without_password(address)
  local tree, why = batch.fetch(from)
  if not tree then
    return batch:fail(("%s was not installed: %s"):format(name, why))
  end
  local marketplace, problem = Marketplace.read(tree)
  if marketplace and wanted[1] then
    return add_plugins(batch, marketplace, from, wanted)
  end

  local is_pack = is_in_full and has_released_form(tree)
  local entry = marketplace and marketplace:only_entry()
  local own_name = entry and entry.name or require("packs.manifest").name_in(tree.folder)
  local strangers = lists.without(wanted, { name, "all", "*", own_name })
  if problem and (strangers[1] or not (is_pack or own_name)) then
    batch:fail(("%s was not installed: %s"):format(name, problem))
  elseif strangers[1] then
    batch:fail(('%s is no marketplace, so it has no plugin "%s"'):format(shown, strangers[1]))
  elseif is_pack or entry or not marketplace then
    batch:add(not is_pack and own_name or name, from, entry)
  end
  if marketplace and not entry then
    batch:say(marketplace:describe(shown))
  end
end
