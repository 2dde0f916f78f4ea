-- The argument that says most about a call.

local SUBJECTS = {
  "command",
  "pattern",
  "path",
  "url",
  "query",
  "question",
  "fact",
  "skill",
  "description",
  "prompt",
  "name",
  "id",
}

---@param call moonlet.Call
---@return string
return function(call)
  local args = type(call.args) == "table" and call.args or {}
  if call.name == "apply_patch" and type(args.input) == "string" then
    local paths = {}
    for path in args.input:gmatch("\n%*%*%* %a+ File: *([^\r\n]+)") do
      table.insert(paths, path)
    end
    return table.concat(paths, ", ")
  end
  for _, name in ipairs(SUBJECTS) do
    if type(args[name]) == "string" then
      local where = name == "pattern" and args.path and " in " .. tostring(args.path) or ""
      return (args.agent_type and tostring(args.agent_type) .. ": " or "") .. args[name] .. where
    end
  end
  return next(args) and moonlet.json.encode(args) or ""
end
