-- The permissions and hooks that the user or the project has written for Claude Code or kuncode.

local choice = moonlet.setting({
  name = "import_settings",
  default = "ask",
  choices = { "ask", "all", "project", "off" },
  placeholder = "WHICH",
  description = "Use other agents' permissions and hooks",
})

local project = require("project.api").original().project
local files = choice ~= "off" and require("project.api").other_settings() or {}
if files[1] then
  require("imported_settings.import")(files, moonlet.store.imported_for == project)
end
moonlet.store.imported_for = project
