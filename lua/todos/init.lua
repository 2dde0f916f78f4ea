-- The todo list: todo_write, /todos, and a reminder when the list goes stale.

local ui = require("std.ui")

moonlet.tool({
  name = "todo_write",
  description = "Replace your todo list. Keep it current in work of several steps.",
  schema = {
    type = "object",
    properties = {
      todos = {
        type = "array",
        items = {
          type = "object",
          properties = {
            content = { type = "string" },
            status = { type = "string", enum = { "pending", "in_progress", "completed" } },
          },
          required = { "content", "status" },
        },
      },
    },
    required = { "todos" },
  },
  readonly = true,
  run = function(args, call)
    return require("todos.list").write(call.agent, args.todos)
  end,
})

-- The checklist says all that there is to say.
ui.look("todo_write", function()
  return false
end)

ui.live(function(agent)
  local list = agent:state("todos")
  return list and require("todos.list").block(list)
end)

moonlet.on("parse", function(call, proceed)
  local parsed, why = proceed(call)
  if parsed and parsed.name == "todo_write" then
    require("todos.list").mend(parsed.args)
  end
  return parsed, why
end)

moonlet.on("model", function(event, proceed)
  if not event.extra and event.agent:state("todos_seen") then
    require("todos.list").remind(event.agent)
  end
  return proceed(event)
end, { order = "prepare" })

moonlet.on("context.carry", function(event, proceed)
  local list = event.agent:state("todos")
  if list then
    table.insert(event.sections, "Your todo list:\n" .. require("todos.list").render(list))
  end
  return proceed(event)
end)

moonlet.command({
  name = "todos",
  usage = "[clear]",
  group = "Session",
  description = "Show the agent's todo list, or clear it.",
  complete = function()
    return { "clear" }
  end,
  run = function(text, agent)
    return require("todos.list").command(text, agent)
  end,
})
