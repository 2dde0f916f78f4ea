-- Command hooks, in Claude Code's format.

local hooks = moonlet.setting({
  name = "hooks",
  type = "table",
  description = "Commands to run at events",
  check = function(value)
    return require("hooks.config").check(value)
  end,
})

if next(hooks) then
  require("hooks.api").install(require("hooks.config").list(hooks))
end
