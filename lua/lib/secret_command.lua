-- The body of /secret.

local store = require("secret_store")

local USAGE = "usage: /secret set NAME [VALUE] | get NAME | delete NAME | list"

---@param name string
---@return string?
local function read_value(name)
  local answer = moonlet.call("ask", { kind = "text", secret = true, question = "The value of " .. name })
  if not answer.is_error then
    return answer.text
  end
  local piped = not moonlet.term.stdin and moonlet.stdio():read("all")
  return piped and piped:gsub("\r?\n$", "") or nil
end

---@param text string
---@return any, string?
return function(text)
  local action, name, value = text:match("^(%S*)%s*(%S*)%s*(.*)$")
  if action == "list" or action == "" then
    local lines, why = store.list()
    return lines and (lines[1] and table.concat(lines, "\n") or "No secrets are stored."), why
  elseif action == "get" and name ~= "" then
    return store.get(name)
  elseif action == "delete" and name ~= "" then
    local deleted, why = store.delete(name)
    return deleted and ("Deleted %s."):format(name), why
  elseif action ~= "set" or name == "" then
    return { text = USAGE, is_error = true, kind = "usage" }
  end
  value = value ~= "" and value or read_value(name) or ""
  if value == "" then
    return nil, "no value was given, so nothing was stored"
  end
  local place, why = store.set(name, value)
  return place and ("Stored %s in %s.\nUse it in settings as ${secret:%s}."):format(name, place, name), why
end
