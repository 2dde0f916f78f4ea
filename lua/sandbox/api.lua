-- What other features may ask of the sandbox.

return {
  is_available = require("sandbox.confine").is_available,
  asks_to_leave = require("sandbox.confine").asks_to_leave,
}
