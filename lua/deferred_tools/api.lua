-- What other features may use of the deferred tools.

return {
  declare_anew = require("deferred_tools.lookup").declare_anew,
}
