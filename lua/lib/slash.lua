-- Telling a slash command from a prompt.

local slash = {}

---@param name string
---@return moonlet.Command?
function slash.find(name)
  local found = moonlet.find("command", name)
  for _, command in ipairs(found and {} or moonlet.list("command")) do
    for _, alias in ipairs(command.aliases or {}) do
      found = alias == name and command or found
    end
  end
  return found
end

---A line that starts with a path, such as /etc/hosts or /tmp, is a prompt.
---@param line string
---@return string? name
---@return string? text what follows the name
function slash.parse(line)
  local name, text = line:match("^/([%w_:.-]+)(.*)$")
  if not name or text:find("^%S") or (not slash.find(name) and moonlet.fs.stat("/" .. name)) then
    return nil
  end
  return name, text:match("^%s*(.*%S)") or ""
end

return slash
