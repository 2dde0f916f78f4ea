-- The conversation in the shape of Claude Code's log, for the hooks that read that.

local tool_names = require("std.tool_names")

---@param entry table
---@return table[] blocks
local function content_of(entry)
  if entry.type == "result" then
    return {
      { type = "tool_result", tool_use_id = entry.id, content = entry.text, is_error = entry.is_error },
    }
  end
  local blocks = moonlet.json.array({ entry.text ~= "" and { type = "text", text = entry.text } or nil })
  for _, call in ipairs(entry.calls or {}) do
    table.insert(
      blocks,
      { type = "tool_use", id = call.id, name = tool_names.claude(call.name), input = call.args }
    )
  end
  return blocks
end

---@param agent moonlet.Agent
---@return { path: string }? file which is removed when it is closed
return function(agent)
  local lines = {}
  for index, entry in ipairs(agent:entries()) do
    local role = entry.type == "reply" and "assistant" or "user"
    lines[index] = moonlet.json.encode({ type = role, message = { role = role, content = content_of(entry) } })
      .. "\n"
  end
  local path = ("%s/transcript-%s.jsonl"):format(moonlet.paths.outputs, moonlet.random(8))
  local function remove()
    moonlet.fs.remove(path)
  end
  return moonlet.fs.write(path, table.concat(lines), { append = true, private = true })
    and setmetatable({ path = path }, { __close = remove })
end
