-- The arguments of a command whose `$NAME` slots are not declared, as xiaotie's are not.

local words_of = require("std.words")

---A slot is filled by `NAME=value`, or else by the next word, and the last by all that are left. The user is asked
---for any other.
---@param body string
---@param text string all that follows the command's name
---@param agent moonlet.Agent
---@return table<string, string>? values by name
---@return string? why
return function(body, text, agent)
  local names, is_slot = {}, { ARGUMENTS = false }
  for name in body:gmatch("%f[\\$]%$(%u[%u%d_]*)%f[^%w_]") do
    if is_slot[name] == nil then
      is_slot[name], names[#names + 1] = true, name
    end
  end
  local values, unnamed, open = {}, {}, {}
  for _, word in ipairs(words_of(text)) do
    local name, value = word:match("^([%u%d_]+)=(.*)$")
    if is_slot[name] then
      values[name] = value
    else
      table.insert(unnamed, word)
    end
  end
  for _, name in ipairs(names) do
    open[#open + 1] = not values[name] and name or nil
  end
  for index, name in ipairs(open) do
    values[name] = unnamed[index] and table.concat(unnamed, " ", index, index == #open and #unnamed or index)
    if not values[name] then
      local answer = moonlet.call("ask", { kind = "text", question = name .. ":", agent = agent })
      if answer.is_error then
        return nil, ("%s has no value; give the command %s=..."):format(name, table.concat(names, "=... "))
      end
      values[name] = answer.text
    end
  end
  return values
end
