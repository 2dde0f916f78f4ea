-- Taking turns among the tasks of one process.

---@type table<string, moonlet.Channel>
local tokens = moonlet.store.copy_turns or {}
moonlet.store.copy_turns = tokens

---@param name string what only one task may do at a time
---@return table turn closing it lets the next task go on
return function(name)
  if not tokens[name] then
    tokens[name] = moonlet.channel()
    tokens[name]:send(true)
  end
  tokens[name]:receive()
  return moonlet.defer(function()
    tokens[name]:send(true)
  end)
end
