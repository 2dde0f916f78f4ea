-- Keeps the file tools from changing certain files, in every mode. A shell command is not covered.

local protected = moonlet.setting {
  name = "protected_paths",
  default = { "**/*.lock", "**/migrations/**" },
  type = "list",
  description = "Globs that the agent may not write",
}

moonlet.on("permit", function(call, proceed)
  for _, path in ipairs(call.access.writes) do
    for _, glob in ipairs(protected) do
      if moonlet.text.glob(glob, path) or moonlet.text.glob(moonlet.paths.workspace .. "/" .. glob, path) then
        return { decision = "deny", reason = path .. " is protected" }
      end
    end
  end
  return proceed(call)
end)
