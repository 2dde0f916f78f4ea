-- The skills, commands or subagent types that there are, each under the name that it gets.

local catalog = require("skills.catalog")

---The reader is loaded only if there is something to read.
---@param kind skills.Kind
---@param is_built_in? fun(name: string): any a pack's file can't have such a name to itself
---@return skills.Definition[] definitions the project's first
return function(kind, is_built_in)
  local folders = require("skills.places").all(kind)
  if not folders[1] then
    return {}
  end
  local named, passed_over = require("skills.names")(require("skills.cache")(kind, folders), is_built_in)
  table.move(passed_over, 1, #passed_over, #catalog.passed_over + 1, catalog.passed_over)
  return named
end
