-- The files in .claude/rules/. One whose front matter has `paths` is only for the files that those match.

local definitions = require("skills.api").reader()
local front_matter = require("std.front_matter")

---@param folder string
---@param owner "user"|"project"
---@param base string the folder from which its globs start
---@return memory.Place[]
return function(folder, owner, base)
  local rules = {}
  for _, relative in ipairs(definitions.files_in(folder, "rules")) do
    local path = folder .. relative
    local fields = definitions.skim({ path = path, origin = owner })
    if fields then
      local globs = front_matter.list(fields.paths)
      rules[#rules + 1] = { path = path, owner = owner, base = base, globs = globs[1] and globs }
    end
  end
  return rules
end
