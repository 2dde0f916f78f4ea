-- The REPL, for a terminal and no task.

local term = moonlet.term

moonlet.command({
  name = "exit",
  aliases = { "quit" },
  group = "General",
  description = "Leave.",
  run = function()
    return { exit = true }
  end,
})

---@param agent moonlet.Agent
local function converse(agent)
  local progress, history = require("frontend.progress").follow(agent), {}
  local _ <close> = moonlet.on("signal", function(signal, proceed)
    if signal.name ~= "INT" then
      return proceed(signal)
    end
    agent:cancel()
  end)
  repeat
    local line, why = term.readline({ prompt = "> ", history = history })
    local outcome = {}
    if line and line:find("%S") then
      history[#history + 1] = line
      outcome = agent:input(line)
      if outcome.text ~= "" and not progress.has_shown(outcome.text) then
        term.write(term.clean(outcome.text) .. "\n")
      end
      term.write(outcome.error and term.clean(outcome.error) .. "\n" or "")
    end
  until outcome.exit or (why and why ~= "interrupted")
end

moonlet.on("main", function(event, proceed)
  if event.problem or event.words[1] or (moonlet.settings.prompt or "") ~= "" or not term.stdin then
    return proceed(event)
  end
  for _, failure in ipairs(event.failures) do
    warn(failure)
  end
  local agent, why = moonlet.call("open")
  if not agent then
    return proceed({ problem = why })
  end
  converse(agent)
  return 0
end, { order = -90 })
