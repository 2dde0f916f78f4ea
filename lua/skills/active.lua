-- The skills that a session has used, whose text must outlive a compaction.

local KEY = "active_skills"
local MAX_CARRIED_BYTES = 20000

local active = {}

---@param agent moonlet.Agent
---@param skill skills.Definition
function active.add(agent, skill)
  local names = { skill.name }
  for _, name in ipairs(agent:state(KEY) or {}) do
    if name ~= skill.name then
      table.insert(names, name)
    end
  end
  agent:append({ type = "state", key = KEY, value = names })
end

---@param skill skills.Definition
---@return string? rule that keeps the skill from the model
function active.denying_rule(skill)
  local access = { readonly = true, reads = {}, writes = {}, commands = {}, hosts = {} }
  local use = { name = "skill", args = { skill = skill.full_name or skill.name }, access = access }
  return require("permissions.api").denying_rule(use)
end

---A skill whose file the model reads is in use from then on.
---@param agent moonlet.Agent
---@param skills skills.Definition[]
---@param path string real
---@return string? refusal if a rule denies that skill
function active.note_read(agent, skills, path)
  for _, skill in ipairs(skills) do
    if moonlet.fs.resolve(skill.path) == path then
      local rule = active.denying_rule(skill)
      if rule then
        return ("Permission denied: the deny rule %s covers this skill"):format(rule)
      end
      active.add(agent, skill)
    end
  end
end

---Carries the latest skills whole, and of those that don't fit only where to read them.
---@param agent moonlet.Agent
---@param skills skills.Definition[]
---@param sections string[]
function active.carry(agent, skills, sections)
  local names = agent:state(KEY)
  if not names then
    return
  end
  local by_name = {}
  for _, skill in ipairs(skills) do
    by_name[skill.name] = skill
  end
  local room = math.min(MAX_CARRIED_BYTES, require("compaction.api").room_to_carry(agent))
  for _, name in ipairs(names) do
    local skill = by_name[name]
    if skill then
      local fields, body = require("skills.definitions").read(skill)
      if not fields or #body > room then
        body = "Read it again when you need it."
      end
      local template = require("skills.template")
      body = template.fill(body, {}, template.variables(skill.path, agent, skill.pack))
      table.insert(sections, ("The skill %s (%s) is in use:\n%s"):format(name, skill.path, body))
      room = room - #body
    end
  end
end

return active
