-- The task tool, which starts a subagent, and /team.

moonlet.tool({
  name = "task",
  description = "Give a job to a subagent, which sees only your prompt and returns its conclusion. "
    .. "Read-only or isolated ones can run at once.",
  params = {
    prompt = "string: the job, and all it needs to know",
    agent_type = "string?: general (default), or the read-only explore, plan, review",
    isolation = "worktree|none?",
  },
  access = function(args)
    local subagent = require("subagents.run")
    -- This is what lets calls run at once. An isolated one's own calls are judged in its process.
    return { readonly = subagent.is_readonly(args.agent_type) or subagent.is_isolated(args) }
  end,
  run = function(args, call)
    return require("subagents.run").run(call.agent, args.agent_type, args.prompt, args.isolation)
  end,
})

moonlet.command({
  name = "team",
  usage = "TASK",
  group = "Project",
  description = "Plan, delegate and review a task with subagents.",
  run = function(text, agent)
    return require("subagents.team")(text, agent)
  end,
})

moonlet.command({
  name = "agents",
  group = "Extend",
  description = "List the types of subagent.",
  run = function()
    local lines = {}
    for index, kind in ipairs(moonlet.list("agent_type")) do
      lines[index] = ("%s\n  %s"):format(kind.name, kind.description or "")
    end
    return table.concat(lines, "\n")
  end,
})
