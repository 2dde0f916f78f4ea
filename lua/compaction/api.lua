-- What other features may ask of the context.

return {
  measure = require("compaction.measure"),
  room_to_carry = require("compaction.carry").room,
  beyond_the_prompt = require("compaction.carry").beyond_the_prompt,
}
