-- What other features may use of the small profile.

return {
  new_tries = require("small_models.tries").new,
}
