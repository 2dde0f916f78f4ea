-- What other features may ask about secrets.

return {
  delete = require("secrets.store").delete,
  expand = require("secrets.placeholders").expand,
  is_secret = require("secrets.names").is_secret,
  is_stored = require("secrets.store").has,
  learn_file = require("secrets.files").learn,
  mask_entry = require("secrets.names").mask_entry,
  read = require("secrets.store").get,
  read_dotenv = require("secrets.dotenv").read,
  store = require("secrets.store").set,
}
