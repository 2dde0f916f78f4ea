-- The argument that says most about a call.

local SUBJECTS =
  { "command", "pattern", "path", "url", "query", "question", "fact", "description", "prompt", "name", "id" }

---@param call moonlet.Call
---@return string
return function(call)
  local args = type(call.args) == "table" and call.args or {}
  for _, name in ipairs(SUBJECTS) do
    if type(args[name]) == "string" then
      local where = name == "pattern" and args.path and " in " .. tostring(args.path) or ""
      return (args.agent_type and tostring(args.agent_type) .. ": " or "") .. args[name] .. where
    end
  end
  return next(args) and moonlet.json.encode(args) or ""
end
