-- Background jobs: `bash` with `background`, `job_output` and /jobs.

moonlet.on("execute", function(call, proceed)
  if call.name == "bash" and call.args.background then
    return require("jobs.running").start(call)
  end
  return proceed(call)
end, { order = "base" })

moonlet.tool({
  name = "job_output",
  description = "Read a background job's new output.",
  params = { id = "integer", wait = "number?: seconds, for its end", stop = "boolean?" },
  -- Stopping what the agent itself started takes no permission.
  readonly = true,
  run = function(args, call)
    return require("jobs.running").output(args, call.output_limit)
  end,
})

require("std.ui").look("bash", function(call, result)
  local id = result and type(result.details) == "table" and result.details.job
  return call.args.background and id and { note = "started job " .. id } or nil
end)

require("std.ui").live(function()
  return moonlet.store.jobs and require("jobs.running").block()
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
    return require("jobs.running").command(text)
  end,
})
