-- Checks after an edit, /lint and /test.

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

if not require("std.profile").includes("full") then
  return
end

moonlet.on("execute", function(call, proceed)
  local result = proceed(call)
  if call.access.writes[1] and call.name ~= "bash" and not result.is_error then
    result.text = result.text .. require("checks.run").after_edit(call)
  end
  return result
end, { order = 50 })

for _, name in ipairs({ "lint", "test" }) do
  moonlet.command({
    name = name,
    usage = "[ARGUMENTS]",
    group = "Project",
    description = ("Run the project's %s command."):format(name),
    run = function(text, agent)
      return require("checks.run").command(name, text, agent)
    end,
  })
end
