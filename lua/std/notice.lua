-- Telling the user what an agent is doing, where `warn` would be too loud.

---@param agent moonlet.Agent
---@param text string a format
---@param ... any
return function(agent, text, ...)
  moonlet.call("show", { type = "notice", level = "info", agent = agent, text = text:format(...) })
end
