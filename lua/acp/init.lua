-- `moonlet /acp`: an agent for editors, over the Agent Client Protocol.

moonlet.command({
  name = "acp",
  group = "Connect",
  description = "Serve an editor over the Agent Client Protocol.",
  run = function(text, agent)
    -- An editor signs in by adding this word to its command line.
    if text == "login" or text:find("^%-.* login$") then
      local report, why = require("models.api").login("", agent)
      why = why or agent:model().error
      return not why and report or nil, why
    end
    return {
      text = "usage: have your editor start `moonlet /acp`; see /help acp",
      is_error = true,
      kind = "usage",
    }
  end,
})

for _, word in ipairs(moonlet.arguments) do
  if word == "/acp" and not moonlet.term.stdin then
    moonlet.store.is_conversing = true
    return require("acp.start")()
  end
end
