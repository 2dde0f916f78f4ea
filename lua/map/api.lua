-- What other features may use of the map.

return {
  definitions = require("map.definitions"),
  scan = require("map.index").scan,
}
