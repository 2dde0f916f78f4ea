-- Profiles: how much of the bundled Lua is switched on. lua/index.lua says which features each one has.

local RANKS = { bare = 1, coding = 2, full = 3, small = 3 }

moonlet.setting({
  name = "profile",
  default = "full",
  choices = { "bare", "coding", "full", "small" },
  description = "How many of the bundled features to load; small is for small models",
})

local profile = {}

---@param name "coding"|"full"
---@return boolean
function profile.includes(name)
  return RANKS[moonlet.settings.profile] >= RANKS[name]
end

---Whether it was asked for, or chosen for this session.
---@param agent? moonlet.Agent
---@return boolean
function profile.is_small(agent)
  if not agent or agent.options.parent then
    return false
  end
  return moonlet.settings.profile == "small"
    or agent:state("profile") == "small" and not moonlet.find("setting", "profile").source
end

return profile
