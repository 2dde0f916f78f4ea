-- What other features may ask of the context.

return {
  measure = require("compaction.measure"),
  room_to_carry = require("compaction.carry").room,
  beyond_the_prompt = require("compaction.carry").beyond_the_prompt,
  ---Returns a function that brings back the user's pins and drops after a rewind.
  remember_choices = function(agent)
    return require("compaction.choosing").remember(agent)
  end,
}
