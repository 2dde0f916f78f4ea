-- Memory: AGENTS.md, CLAUDE.md and the user's private notes.

local prompt = require("prompt.api")
local places = require("memory.places")

---@type prompt.Section
local section = {
  name = "memory",
  separator = "\n\n",
  gather = function(agent)
    local groups = places.all(agent)
    if not groups[1] then
      return {}
    end
    return require("memory.files").read(groups, agent)
  end,
}
prompt.follow(section)

---@type table<moonlet.Agent, true?>
local has_new_files = setmetatable({}, { __mode = "k" })

moonlet.on("execute", function(call, proceed)
  local result = proceed(call)
  for _, paths in ipairs({ call.access.reads, call.access.writes }) do
    for _, path in ipairs(paths) do
      if places.touch(call.agent, path) then
        has_new_files[call.agent] = true
      end
    end
  end
  return result
end)

moonlet.on("model", function(event, proceed)
  if has_new_files[event.agent] and not event.extra then
    has_new_files[event.agent] = nil
    prompt.tell(section, event.agent)
  end
  return proceed(event)
end, { order = "prepare" })

moonlet.command({
  name = "memory",
  usage = "[add [SCOPE] FACT | edit [SCOPE] | forget TEXT | search WORDS]",
  group = "Context",
  description = "Show, edit or forget what is remembered.",
  complete = function(text)
    return require("memory.command").complete(text)
  end,
  run = function(text, agent)
    return require("memory.command").run(text, agent)
  end,
})

moonlet.command({
  name = "init",
  usage = "[WISHES]",
  group = "Project",
  description = "Have the model draft an AGENTS.md.",
  run = function(text, agent)
    return require("memory.command").init(text, agent)
  end,
})
