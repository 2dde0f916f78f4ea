-- What other features may use of /reload.

return {
  reload = require("extending.reload").now,
}
