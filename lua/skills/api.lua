-- Finding and reading Markdown files of any kind, for subagent types, packs and memory too.

local catalog = require("skills.catalog")
local places = require("skills.places")

local api = {
  find = require("skills.find"),
  listing = require("skills.listing"),
  among = catalog.among,
  settle_names = catalog.settle_names,
}

---The reader is large, and most starts have nothing to read.
function api.reader()
  return require("skills.definitions")
end

---Call this while the scripts load.
---@param pack skills.Pack
function api.add_pack(pack)
  table.insert(places.packs, pack)
end

---What one pack holds of a kind, as if it were alone.
---@param kind skills.Kind
---@param pack skills.Pack one that is being reported
---@return skills.Definition[] definitions
---@return string[] passed_over
function api.in_pack(kind, pack)
  local scan = require("skills.scan")(kind, places.of_pack(kind, pack))
  return require("skills.names")(scan)
end

---@param entries skills.Listed[]
---@param query string
---@return string? lines for those that fit it best
function api.search(entries, query)
  return require("skills.search")(entries, query)
end

---@param definition skills.Definition
---@param body string
---@return string body with the folders that it names by variables filled in
function api.with_folders(definition, body)
  local template = require("skills.template")
  return (template.fill(body, {}, template.variables(definition.path, {}, definition.pack)))
end

---@param name string
---@return string? text nil if there is no such skill, or it is not for the model
function api.text_of(name)
  local skill = catalog.among(catalog.skills, name)
  if not skill or skill.is_unlisted or require("skills.active").denying_rule(skill) then
    return nil
  end
  local fields, body = require("skills.definitions").read(skill)
  return fields and ("The skill %s (%s):\n%s"):format(skill.name, skill.path, api.with_folders(skill, body))
end

---@param definition skills.Definition
---@return string? powers in words: what it does beside sending a prompt
---@return string? ignored the keys of its front matter that would matter, and that moonlet does not use
function api.powers_of(definition)
  return require("skills.command").powers_of(definition)
end

return api
