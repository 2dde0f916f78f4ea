-- What other features may do with stored sessions.

return {
  as_typed = require("sessions.head").as_typed,
  at = require("sessions.store").at,
  entries = require("sessions.store").entries,
  find = require("sessions.store").find,
  list = require("sessions.store").list,
  open = require("sessions.switch").open,
}
