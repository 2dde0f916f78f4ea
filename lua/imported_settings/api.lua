-- What /config shows of other agents' settings.

return {
  ---One for each file, and indented ones for what it holds.
  ---@type string[]
  lines = {},
}
