-- The hosts for which the user answered "always" in this project.

return require("project.api").saved_list({
  folder = "hosts",
  field = "hosts",
  noun = "host",
  check = require("sandbox.host_patterns").check_all,
})
