-- Profiles: how much of the bundled Lua is switched on.
--
-- A script declares its settings first, so that a config file is valid in every profile, and then leaves
-- unless `includes` says that it belongs.

local RANKS = { bare = 1, coding = 2, full = 3 }

moonlet.setting({
  name = "profile",
  default = "full",
  choices = { "bare", "coding", "full" },
  description = "How many of the bundled features to load",
})

local profile = {}

---@param name "coding"|"full"
---@return boolean
function profile.includes(name)
  return RANKS[moonlet.settings.profile] >= RANKS[name]
end

return profile
