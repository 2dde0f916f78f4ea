-- The body of /secret.

local store = require("secrets.store")

local USAGE = "usage: /secret set NAME [VALUE] | get NAME | delete NAME | list"

---@param name string
---@return string?
local function read_value(name)
  local answer = moonlet.call("ask", { kind = "text", secret = true, question = "The value of " .. name })
  if not answer.is_error then
    return answer.text
  end
  local piped = not moonlet.term.stdin and moonlet.stdio():read("all")
  if not piped then
    return nil
  end
  return (piped:gsub("\r?\n$", ""))
end

---@return string?, string?
local function list()
  local lines, why = store.list()
  if not lines then
    return nil, why
  end
  return lines[1] and table.concat(lines, "\n") or "No secrets are stored."
end

---@param name string
---@param value string if it is empty, it is asked for
---@return string?, string?
local function set(name, value)
  if value == "" then
    value = read_value(name) or ""
  end
  if value == "" then
    return nil, "no value was given, so nothing was stored"
  end
  local place, why = store.set(name, value)
  return place and ("Stored %s in %s.\nUse it in settings as ${secret:%s}."):format(name, place, name), why
end

---@param text string
---@return any, string?
return function(text)
  local action, name, value = text:match("^(%S*)%s*(%S*)%s*(.*)$")
  if action == "list" or action == "" then
    return list()
  elseif action == "set" and name ~= "" then
    return set(name, value)
  elseif action == "get" and name ~= "" then
    return store.get(name)
  elseif action == "delete" and name ~= "" then
    local deleted, why = store.delete(name)
    return deleted and ("Deleted %s."):format(name), why
  end
  return { text = USAGE, is_error = true, kind = "usage" }
end
