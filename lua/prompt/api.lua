-- How other features add to the system prompt.

return {
  follow = require("prompt.sections").follow,
  tell = require("prompt.sections").tell,
}
