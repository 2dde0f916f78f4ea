-- What other features may use of the small profile.

return {
  is_test = require("small_models.finder").is_test,
  new_tries = require("small_models.tries").new,
}
