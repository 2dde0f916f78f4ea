-- What other features may use of the checks.

return {
  run_users_command = require("checks.own_command"),
}
