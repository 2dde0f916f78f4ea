-- The permissions and hooks that the user or the project has written for Claude Code or kuncode.

local choice = moonlet.setting({
  name = "import_settings",
  default = "ask",
  choices = { "ask", "all", "project", "off" },
  description = "Use other agents' permissions and hooks",
})

local files = choice ~= "off" and require("project.api").other_settings() or {}
if files[1] then
  require("imported_settings.import").begin(files)
elseif moonlet.settings.trust then
  -- The first claim fixes what --trust covers, which must not be a file that a command plants later.
  moonlet.trust({ name = "imported settings", content = "" })
end
