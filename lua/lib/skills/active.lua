-- The skills that a session has used, whose text must outlive a compaction.

local KEY = "active_skills"
local MAX_CARRIED_BYTES = 20000

local active = {}

---@param agent moonlet.Agent
---@param skill markdown.Definition
function active.add(agent, skill)
  local names = { skill.name }
  for _, name in ipairs(agent:state(KEY) or {}) do
    names[#names + 1] = name ~= skill.name and name or nil
  end
  agent:append({ type = "state", key = KEY, value = names })
end

---Carries the latest skills whole, and of those that don't fit only where to read them.
---@param agent moonlet.Agent
---@param skills markdown.Definition[]
---@param sections string[]
function active.carry(agent, skills, sections)
  local names, by_name = agent:state(KEY), {}
  if not names then
    return
  end
  for _, skill in ipairs(skills) do
    by_name[skill.name] = skill
  end
  local room = math.min(MAX_CARRIED_BYTES, require("context.carry").room(agent))
  for _, name in ipairs(names) do
    local skill = by_name[name]
    if skill then
      local fields, body = require("markdown.definitions").read(skill)
      body = fields and #body <= room and body or "Read it again when you need it."
      room, sections[#sections + 1] =
        room - #body, ("The skill %s (%s) is in use:\n%s"):format(name, skill.path, body)
    end
  end
end

return active
