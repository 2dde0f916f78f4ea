-- `!command`: runs it, shows its output, and tells the model.

---Typing the command is the approval. Deny rules, hooks and the sandbox still hold.
---@param agent moonlet.Agent
---@param command string
---@return table outcome
return function(agent, command)
  local _ <close> = moonlet.on("ask", function(event, proceed)
    local call = event.kind == "approval" and event.call
    if call and call.nested and call.agent == agent and call.args.command == command then
      return "yes"
    end
    return proceed(event)
  end, { order = "outer" })
  local result = agent:call("bash", { command = command })
  local text = ("The user ran this command:\n$ %s\n%s"):format(command, result.text)
  agent:append({ type = "user", source = "shell", text = text })
  return {
    text = result.text,
    details = { format = "verbatim" },
    is_error = result.is_error,
    error = result.is_error and "the command failed" or nil,
  }
end
