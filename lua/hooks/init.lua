-- Command hooks, in Claude Code's format.

local hooks = moonlet.setting({
  name = "hooks",
  type = "table",
  description = "Commands to run at events",
  check = function(value)
    return require("hooks.config").check(value)
  end,
})

if next(hooks) == nil then
  return
elseif not require("std.profile").includes("coding") then
  warn("hooks do not run with --profile bare")
  return
end

require("hooks.events").install(require("hooks.config").list(hooks))
