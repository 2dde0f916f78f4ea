-- /completions: shell completions, made from the settings and commands that are loaded.

moonlet.command({
  name = "completions",
  usage = "bash|zsh|fish",
  group = "Extend",
  description = "Print completions for a shell.",
  run = function(shell)
    return require("help.completion_scripts")(shell)
  end,
})
