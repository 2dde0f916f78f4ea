-- Background jobs: `bash` with `background`, `job_output` and /jobs.

local ui = require("std.ui")

---Until there is one, none of the other files need load.
---@return boolean
local function has_jobs()
  return moonlet.store.jobs ~= nil and moonlet.store.jobs[1] ~= nil
end

moonlet.on("execute", function(call, proceed)
  if call.name == "bash" and (call.args.background or call.args.terminal) then
    return require("jobs.tools").start(call)
  end
  return proceed(call)
end, { order = "base" })

moonlet.tool({
  name = "job_output",
  description = "Read a background job's new output.",
  params = {
    id = "integer",
    input = "string?: if terminal; end lines with \\n",
    wait = "number?: seconds, for its end",
    wait_for = "string?: regex",
    stop = "boolean?",
  },
  -- Stopping what the agent itself started takes no permission.
  readonly = true,
  access = function(args)
    return { readonly = (args.input or "") == "" }
  end,
  run = function(args, call)
    return require("jobs.tools").output(args, call)
  end,
})

-- In place of the mode's verdict and the allow rules.
moonlet.on("permit", function(call, proceed)
  if call.name == "job_output" and (call.args.input or "") ~= "" then
    return require("jobs.tools").judge_input(call)
  end
  return proceed(call)
end, { order = "base" })

moonlet.on("model", function(event, proceed)
  if has_jobs() and not event.extra then
    require("jobs.reports").tell_of_ends(event.agent)
  end
  return proceed(event)
end, { order = "prepare" })

moonlet.on("input", function(event, proceed)
  if not event.agent.options.parent then
    moonlet.store.latest_agent = event.agent
  end
  return proceed(event)
end)

moonlet.on("run", function(event, proceed)
  if has_jobs() and not event.agent.options.parent then
    require("jobs.view").retire_ended()
  end
  local outcome = proceed(event)
  if has_jobs() and moonlet.store.is_one_shot then
    return require("jobs.reports").last_call(event.agent, outcome, proceed)
  end
  return outcome
end, { order = "running_jobs" })

moonlet.on("exit", function(event, proceed)
  if has_jobs() and event.reason ~= "reload" then
    require("jobs.reports").name_the_running()
  end
  return proceed(event)
end)

ui.live(function()
  return has_jobs() and require("jobs.view").block()
end)

ui.look("bash", function(call, result)
  local id = call.args.background and result and type(result.details) == "table" and result.details.job
  return id and { note = require("front.glyphs").own("in the background · job ") .. id } or nil
end)

ui.look("job_output", function(call)
  return require("jobs.view").look(call.args)
end)

moonlet.command({
  name = "jobs",
  usage = "[ID | stop ID | forward PORT]",
  group = "Project",
  description = "List background jobs, show or stop one, or reach its server.",
  complete = function()
    return { "stop", "forward" }
  end,
  run = function(text)
    return require("jobs.view").command(text)
  end,
})
