-- The skills and the command files that this load has found.

local catalog = {
  ---@type skills.Definition[]
  skills = {},
  ---@type skills.Definition[]
  commands = {},
  ---@type string[]
  passed_over = {},
}

---@param definitions skills.Definition[]
---@param written string in any case, with or without its pack's name or a slash
---@return skills.Definition?
function catalog.among(definitions, written)
  local name = (written:lower():match("^%s*/?(.*%S)") or ""):gsub("::", ":")
  local by_file
  for _, each in ipairs(definitions) do
    for _, known in ipairs({ each.name, each.full_name, each.other_name }) do
      if known:lower() == name then
        return each
      end
    end
    -- A plugin's commands often call its other files by their file names.
    local stem = each.pack and (each.path:match("([^/]+)/SKILL%.md$") or each.path:match("([^/]+)%.md$"))
    by_file = by_file or stem and (each.pack.name .. ":" .. stem):lower() == name and each or nil
  end
  return by_file
end

---@param written string
---@return skills.Definition?
function catalog.named(written)
  return catalog.among(catalog.skills, written) or catalog.among(catalog.commands, written)
end

---A pack's file may be asked for in several ways. The rules must see which it is, by the name that has the pack's too.
---@param tool string
---@param argument string
---@param named fun(written: string): skills.Definition?
function catalog.settle_names(tool, argument, named)
  moonlet.on("parse", function(call, proceed)
    local parsed, why = proceed(call)
    local written = parsed and parsed.name == tool and parsed.args and parsed.args[argument]
    local definition = type(written) == "string" and named(written)
    if definition and definition.full_name then
      parsed.args[argument] = definition.full_name
    end
    return parsed, why
  end)
end

return catalog
