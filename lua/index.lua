-- The bundled features, in load order. That order breaks ties between layers and fixes the tool list.
--
-- A feature is a file, or a folder whose init.lua declares what it adds. Another file of the folder is listed
-- here if it can be switched off by itself; all the rest load on first use.

local profile = require("std.profile")

---@class index.Entry
---@field [1] string the script
---@field profile? "coding"|"full" the lightest profile that has it; without one, all do
---@field settings? string runs in its place in a lighter profile, so that a config file is valid in all of them
---@field is_left_out? boolean

---@type index.Entry[]
local index = {
  { "other_agents/init.lua" },
  { "subagents/init.lua", profile = "full" },
  { "subagents/types.lua", profile = "full" },
  { "help/completions.lua" },
  { "input/init.lua" },
  { "input/shorthands.lua" },
  { "extending/init.lua" },
  { "packs/install.lua" },
  { "help/init.lua" },

  { "worktrees/init.lua" },
  { "best_of/init.lua" },
  { "goals/init.lua" },
  { "compaction/init.lua", profile = "coding", settings = "compaction/settings.lua" },
  { "btw.lua", profile = "coding" },
  { "memory/init.lua", profile = "coding" },
  { "receipt/init.lua" },
  { "receipt/reminder.lua", profile = "coding" },
  { "sessions/init.lua" },
  { "sessions/commands.lua", profile = "coding" },
  { "skills/init.lua", profile = "full" },
  { "small_models/init.lua", profile = "full" },
  { "prompt/init.lua" },

  { "acp/init.lua" },
  { "diagnostics.lua" },
  { "one_shot/init.lua" },
  { "questions/init.lua" },
  { "repl/init.lua" },
  { "panel/init.lua" },

  { "models/init.lua" },
  { "models/cost.lua" },
  { "models/price.lua" },
  { "recovery/retries.lua" },
  { "recovery/non_answers.lua" },
  { "recovery/init.lua" },
  { "recovery/repeats.lua" },
  { "one_shot/schema.lua" },
  { "secrets/stored.lua" },
  { "recovery/slips.lua" },
  { "models/temperature.lua" },

  { "permissions/audit.lua", profile = "coding" },
  { "permissions/egress.lua" },
  { "hooks/init.lua" },
  { "permissions/modes.lua" },
  { "permissions/init.lua" },
  { "imported_settings/init.lua" },
  { "sandbox/init.lua" },
  { "secrets/init.lua", profile = "coding" },
  { "undo/init.lua", profile = "coding" },

  { "apply_patch.lua" },
  { "ask_user.lua", profile = "full" },
  { "checks/init.lua", profile = "full", settings = "checks/settings.lua" },
  { "jobs/init.lua", profile = "full" },
  { "mcp/init.lua", profile = "full", settings = "mcp/settings.lua" },
  { "memory/tools.lua", profile = "full" },
  { "map/init.lua", profile = "full" },
  { "semantic_search/init.lua", profile = "full", settings = "semantic_search/settings.lua" },
  { "todos/init.lua", profile = "full" },
  { "deferred_tools/init.lua" },
  { "fetch/init.lua", profile = "full", settings = "fetch/settings.lua" },

  -- Last, so that a pack can replace what the others define.
  { "packs/parts.lua" },
  { "packs/init.lua" },
}

for _, entry in ipairs(index) do
  entry.is_left_out = entry.profile and not profile.includes(entry.profile)
end

return index
