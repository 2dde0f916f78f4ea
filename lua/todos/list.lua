-- The todo list. It is the state key "todos", so it is resumed and rewound with the session.

local glyphs = require("front.glyphs")

---While items are open, this state key holds the entry at which the model last wrote the list or was shown it.
local SEEN = "todos_seen"
local STALE_TURNS = 10
local MAX_ITEMS = 100
local MAX_CONTENT_BYTES = 1000
local MARKS = { pending = "[ ]", in_progress = "[>]", completed = "[x]" }
local STYLES = { in_progress = "strong", completed = "faint" }
local OTHER_NAMES = {
  active = "in_progress",
  complete = "completed",
  doing = "in_progress",
  done = "completed",
  not_started = "pending",
  open = "pending",
  todo = "pending",
}

---@alias todos.Item { content: string, status: "pending"|"in_progress"|"completed" }

local todos = {}

---Takes the other words that models have for a status.
---@param args any
function todos.mend(args)
  if type(args) ~= "table" or type(args.todos) ~= "table" then
    return
  end
  for _, item in ipairs(args.todos) do
    if type(item) == "table" and type(item.status or "") == "string" then
      local status = (item.status or "pending"):lower():gsub("[ -]", "_")
      item.status = OTHER_NAMES[status] or status
    end
  end
end

---@param list todos.Item[]
---@return string
function todos.render(list)
  local lines = {}
  for index, item in ipairs(list) do
    lines[index] = MARKS[item.status] .. " " .. item.content
  end
  return table.concat(lines, "\n")
end

---@param list todos.Item[]
---@return ui.Block? block while items are open
function todos.block(list)
  local rows, done, current = {}, 0, nil
  for index, item in ipairs(list) do
    rows[index] = { text = MARKS[item.status] .. " " .. item.content, style = STYLES[item.status] }
    done = done + (item.status == "completed" and 1 or 0)
    current = current or item.status == "in_progress" and item.content
  end
  local title = ("Todos: %d of %d done%s"):format(
    done,
    #list,
    current and glyphs.own(" · ") .. current or ""
  )
  return done < #list and { title = title, rows = rows, folded = true } or nil
end

---@param agent moonlet.Agent
---@param written todos.Item[]
---@return string?, string?
function todos.write(agent, written)
  local list = moonlet.json.array()
  local open = 0
  for index, item in ipairs(written) do
    if index > MAX_ITEMS or #item.content > MAX_CONTENT_BYTES then
      return nil,
        ("The list is unchanged: its limit is %d items of %d bytes."):format(MAX_ITEMS, MAX_CONTENT_BYTES)
    end
    list[index] = { content = item.content, status = item.status }
    if item.status ~= "completed" then
      open = open + 1
    end
  end
  local seq = agent:append({ type = "state", key = "todos", value = list[1] and list })
  agent:append({ type = "state", key = SEEN, value = open > 0 and seq or nil })
  moonlet.call("show", { type = "todos", agent = agent, todos = list })
  require("std.ui").refresh()
  return ("The todo list is saved: %d of %d done."):format(#list - open, #list)
end

---@param agent moonlet.Agent
function todos.remind(agent)
  local turns = 0
  for _, entry in ipairs(agent:entries({ after = agent:state(SEEN), brief = true })) do
    if entry.type == "reply" then
      turns = turns + 1
    end
  end
  if turns >= STALE_TURNS then
    local text =
      "Reminder: your todo list has open items, and has not changed for a while. Update it if it is out of date.\n"
    local seq = agent:append({
      type = "user",
      source = "todos",
      text = text .. todos.render(agent:state("todos") or {}),
    })
    agent:append({ type = "state", key = SEEN, value = seq })
  end
end

---@param text string
---@param agent moonlet.Agent
---@return string|moonlet.Result
function todos.command(text, agent)
  local list = agent:state("todos")
  if text ~= "" and text ~= "clear" then
    return { text = "usage: /todos [clear]", is_error = true, kind = "usage" }
  elseif not list then
    return "There are no todos."
  elseif text == "" then
    return todos.render(list)
  end
  todos.write(agent, {})
  agent:append({ type = "user", source = "todos", text = "The user cleared your todo list." })
  return "The todo list is cleared."
end

return todos
