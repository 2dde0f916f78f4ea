-- --until and /goal: keep working until a command succeeds. This loads in every profile.

local command = moonlet.setting({
  name = "until",
  placeholder = "COMMAND",
  check = function(text)
    return text:match("%S"), "needs a command"
  end,
  description = "Keep working until this command succeeds",
})

moonlet.on("open", function(event, proceed)
  local agent, why = proceed(event)
  if agent and command then
    local is_own = moonlet.find("setting", "until").source ~= "project"
    require("goals.goal").adopt(agent, command, is_own)
  elseif agent and agent:state("goal") then
    require("goals.goal").announce(agent)
  end
  return agent, why
end)

moonlet.on("prompt", function(event, proceed)
  local system, why = proceed(event)
  local goal = event.agent:state("goal")
  return system and goal and system .. "\n" .. require("goals.goal").condition(goal) or system, why
end, { order = "goals" })

-- Inside the layers for which a prompt and all its attempts are one run.
moonlet.on("run", function(event, proceed)
  if not event.agent:state("goal") then
    return proceed(event)
  end
  return require("goals.goal").pursue(event, proceed)
end, { order = "inner" })

moonlet.on("one_shot.default", function(event, proceed)
  if event.agent:state("goal") then
    return "/goal resume"
  end
  return proceed(event)
end)

require("std.ui").live(function(agent)
  local goal = not agent:is_running() and agent:state("goal")
  return goal and { title = ("Unfinished goal, for /goal resume: %s"):format(goal.command) }
end)

moonlet.on("context.carry", function(event, proceed)
  local goal = event.agent:state("goal")
  if goal then
    table.insert(event.sections, require("goals.goal").condition(goal))
  end
  return proceed(event)
end)

moonlet.command({
  name = "goal",
  usage = "[COMMAND|resume|clear]",
  group = "Context",
  description = "Keep working until a command succeeds.",
  complete = function()
    return { "resume", "clear" }
  end,
  run = function(text, agent)
    return require("goals.goal").command(text, agent)
  end,
})
