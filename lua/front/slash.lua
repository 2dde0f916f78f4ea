-- Telling a slash command from a prompt.

local slash = {}

---@param name string or an alias, which belongs to the last command that claims it
---@return moonlet.Command?
function slash.find(name)
  local found = moonlet.find("command", name)
  if found then
    return found
  end
  for _, command in ipairs(moonlet.list("command")) do
    for _, alias in ipairs(command.aliases or {}) do
      if alias == name then
        found = command
      end
    end
  end
  return found
end

---A line that starts with a path, such as /etc/hosts or /tmp, is a prompt.
---@param line string
---@return string? name
---@return string? text what follows the name
function slash.parse(line)
  -- An input method for Chinese or Japanese types a space of its own.
  local name, text = line:gsub("^(/%S-)\u{3000}", "%1 "):match("^/([%w\128-\255_:.-]+)(.*)$")
  if not name or text:find("^%S") then
    return nil
  elseif not slash.find(name) and (name:find("[\128-\255]") or moonlet.fs.stat("/" .. name)) then
    -- Where no spaces part the words, a sentence about /etc looks just like a command.
    return nil
  end
  return name, text:match("^%s*(.*%S)") or ""
end

return slash
