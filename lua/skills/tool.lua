-- The `skill` tool: a skill's text by its name, or those that fit some words.

local catalog = require("skills.catalog")
local lists = require("std.lists")

---@param args { skill: string, args?: string }
---@param call moonlet.Call
---@return moonlet.Message|string|nil, string?
return function(args, call)
  local definition = catalog.named(args.skill)
  if definition and definition.is_unlisted then
    return nil, ("Only the user can start %s."):format(definition.name)
  elseif definition then
    return require("skills.command").load(definition, args.args or "", call.agent)
  end
  local offered = lists.filter(catalog.skills, function(skill)
    return not skill.is_unlisted
  end)
  local found = require("skills.search")(offered, args.skill)
  if not found then
    return nil, "No skill has that name or those words. Read bundled:skills as a file for the whole list."
  end
  return "No skill has that name. These fit the words; give the name of one to read it:\n" .. found
end
