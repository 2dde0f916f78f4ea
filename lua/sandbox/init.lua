-- The sandbox for commands. It is part of `auto` mode, and so loads in every profile.

local mode = require("std.mode")

moonlet.setting({
  name = "sandbox",
  type = "boolean",
  description = "Run commands in the sandbox, in any mode",
  safe = function(is_on)
    return is_on or nil
  end,
})
moonlet.setting({
  name = "sandbox_hosts",
  type = "list",
  placeholder = "HOST",
  description = "Let the sandbox reach that host",
  check = function(texts)
    return require("sandbox.host_patterns").check_all(texts)
  end,
})
moonlet.setting({ name = "sandbox_network", type = "boolean", description = "Give the sandbox the network" })
moonlet.setting({
  name = "sandbox_writable",
  type = "list",
  placeholder = "PATH",
  description = "Let the sandbox write there too",
})

moonlet.on("process", function(event, proceed)
  local call = event.call
  if call and (call.only_reads or mode.is_sandboxed(call.agent)) then
    return require("sandbox.confine").start(event, proceed)
  end
  return proceed(event)
end, { order = "base" })

-- Outside the layer that starts background jobs.
moonlet.on("execute", function(call, proceed)
  if call.only_reads and call.access.commands[1] or mode.is_sandboxed(call.agent) then
    return require("sandbox.supervise")(call, proceed)
  end
  return proceed(call)
end, { order = "sandbox" })

moonlet.command({
  name = "sandbox",
  description = "Show what the sandbox allows",
  usage = "[forget HOST]",
  group = "Safety",
  complete = function()
    return { "forget" }
  end,
  run = function(text, agent)
    return require("sandbox.command")(text, agent)
  end,
})
