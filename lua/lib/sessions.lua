-- The old name of session.store, until its last users have moved.

return require("session.store")
