-- The sandbox for commands. It is part of `auto` mode, and so loads in every profile.

local mode = require("mode")

---A repository's settings could make git run programs, even to show its status.
local TAME_GIT = "'core.fsmonitor=false' 'core.hooksPath=/dev/null' 'safe.bareRepository=explicit'"

moonlet.setting({
  name = "sandbox",
  type = "boolean",
  description = "Run commands in the sandbox, in any mode",
  safe = function(is_on)
    return is_on or nil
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
  if call and (call.tames_git or call.only_reads) then
    event.env.GIT_CONFIG_PARAMETERS, event.env.GIT_OPTIONAL_LOCKS = TAME_GIT, "0"
  end
  if call and not call.leaves_sandbox and (call.only_reads or mode.is_sandboxed(call.agent)) then
    require("safety.sandbox").confine(event)
  end
  return proceed(event)
end, { order = -100 })

moonlet.on("execute", function(call, proceed)
  local has_command = call.access.commands[1] ~= nil
  if
    not (mode.is_sandboxed(call.agent) and (has_command or call.access.writes[1] and moonlet.store.watched))
  then
    return proceed(call)
  end
  local watch = require("safety.watch")
  watch.look()
  local result = proceed(call)
  watch.look(not has_command)
  return result
end, { order = -100 })

-- A background job, or a command that was cancelled, may have changed something since.
moonlet.on("show", function(event, proceed)
  if event.type == "done" and moonlet.store.watched then
    require("safety.watch").look()
    moonlet.store.watched = mode.is_sandboxed(event.agent) and moonlet.store.watched or nil
  end
  return proceed(event)
end, { order = 100 })
