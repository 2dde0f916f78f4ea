-- The settings of the checks.

local sources = { "env", "config" }
moonlet.setting({
  name = "syntax_check",
  default = true,
  sources = sources,
  safe = true,
  description = "Check a file's syntax after each edit",
})
moonlet.setting({
  name = "lint_command",
  sources = sources,
  description = "Runs after each edit, and for /lint; {file} is what changed",
})
moonlet.setting({ name = "test_command", sources = sources, description = "What /test runs" })
moonlet.setting({
  name = "test_after_edit",
  type = "boolean",
  sources = sources,
  description = "Run test_command after each edit too",
})
moonlet.setting({
  name = "checked_files",
  default = "*",
  sources = sources,
  description = "A glob for the files whose edits run those commands",
})
