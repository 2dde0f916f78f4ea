-- What other features may use of jobs.

return {
  ---Keeps what a program draws on its terminal, as plain text.
  new_recording = function()
    return require("jobs.output").new(true)
  end,
}
