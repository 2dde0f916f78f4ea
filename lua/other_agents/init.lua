-- The flags that users of other agents know. Each is declared only if it is on the command line.

---@type table<string, true>
local typed = {}
for _, word in ipairs(moonlet.arguments) do
  local option = word:match("^%-%-[^=]+")
  if option then
    typed[option] = true
  end
end

---The values of those that stand for no option of ours, by flag.
---@type table<string, any>
local given = {}
for _, flag in ipairs(require("other_agents.aliases").flags) do
  if typed[flag[1]] then
    given[flag[1]] = moonlet.setting({
      name = flag[1]:sub(3):gsub("-", "_"),
      type = flag.value and "string" or "boolean",
      stands_for = flag.stands_for,
      placeholder = flag.value,
      description = flag.does,
      sources = { "flag" },
    }) or nil
  end
end

if given["--no-stream"] then
  -- A layer that is added this late is outside those of the front end.
  moonlet.on("run", function(event, proceed)
    moonlet.store.whole_replies = moonlet.store.whole_replies
      or moonlet.on("show", require("other_agents.whole_replies"), { order = "outermost" })
    return proceed(event)
  end)
end

if next(typed) then
  moonlet.on("main", function(event, proceed)
    if event.problem then
      event.problem = require("other_agents.misspelt")(event.problem)
    elseif next(given) then
      event.problem = require("other_agents.front_end")(given, event)
    end
    return proceed(event)
  end, { order = "observe" })
end
