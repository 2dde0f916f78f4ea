-- Checks after an edit, /lint and /test.

require("checks.settings")

moonlet.on("execute", function(call, proceed)
  local result = proceed(call)
  if call.access.writes[1] and call.name ~= "bash" and not result.is_error then
    result.text = result.text .. require("checks.run").after_edit(call)
  end
  return result
end, { order = "inspect" })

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
