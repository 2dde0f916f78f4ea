-- For the evaluation's baseline: /ask sends its text to the model, with no tools and no agent's prompt.

moonlet.command({
  name = "ask",
  run = function(text, agent)
    local reply = agent:request({ system = "You are a helpful programming assistant.", text = text })
    return { text = reply.text, is_error = reply.is_error }
  end,
})
