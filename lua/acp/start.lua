-- Makes /acp the front end. As a command it would put all prompts under one --timeout.
--
-- A process serves one project, with one mode, model and set of MCP servers. So the editor talks to a router, which
-- starts `moonlet /acp session` for each session.

local MAX_NOTICES = 20

return function()
  -- Standard output is the protocol's.
  io.output(io.stderr)

  ---Editors hide standard error, so what is said between prompts is kept for the next.
  ---@type table[]
  local notices = moonlet.store.acp_notices or {}
  moonlet.store.acp_notices = notices
  moonlet.on("show", function(event, proceed)
    if event.type == "notice" and #notices < MAX_NOTICES then
      notices[#notices + 1] = event
    end
    return proceed(event)
  end, { order = "base" })

  moonlet.on("main", function(event, proceed)
    local words = table.concat(event.words, " ")
    -- Options that were left to this command are the sessions'.
    local has_only_options = words:find("^/acp %-") and event.words[#event.words] ~= "login"
    if (words == "/acp" or has_only_options) and moonlet.paths.workspace then
      -- What is wrong with the settings or scripts, a session's own process tells the editor.
      return require("acp.router")()
    elseif words == "/acp session" or words == "/acp session --literal" then
      return require("acp.host")(event.problem or event.failures[1], notices, event.words[3] ~= nil)
    end
    return proceed(event)
  end, { order = "inner" })
end
