-- Memory: AGENTS.md, CLAUDE.md and the user's private notes.

if not require("std.profile").includes("coding") then
  return
end

local news = require("prompt.sections")
local places = require("memory.places")

---@type news.Topic
local topic = {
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
news.follow(topic)

---@type table<moonlet.Agent, true?>
local has_news = setmetatable({}, { __mode = "k" })

moonlet.on("execute", function(call, proceed)
  local result = proceed(call)
  for _, paths in ipairs({ call.access.reads, call.access.writes }) do
    for _, path in ipairs(paths) do
      if places.touch(call.agent, path) then
        has_news[call.agent] = true
      end
    end
  end
  return result
end)

moonlet.on("model", function(event, proceed)
  if has_news[event.agent] and not event.extra then
    has_news[event.agent] = nil
    news.tell(topic, event.agent)
  end
  return proceed(event)
end, { order = 50 })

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
