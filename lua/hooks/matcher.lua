-- Which tools, or which cases of an event, a hook is for.

local tool_names = require("std.tool_names")

---Plain names are exact but for case, and anything else is a regular expression. A tool goes by either of its names.
---@param matcher? string
---@return (fun(subject: string): boolean)?, string?
return function(matcher)
  matcher = (matcher or ""):match("^%s*(.-)%s*$")
  if matcher:find("^%a+%(.*[ :/].*%)$") then
    return nil, "it is a permission rule; name the tool alone"
  elseif matcher:find("^[%w_%s|,-]*$") or matcher == "*" then
    local names = {}
    for name in matcher:gmatch("[%w_-]+") do
      names[tool_names.native(name):lower()] = true
    end
    return function(subject)
      return next(names) == nil or names[subject:lower()] or names[tool_names.claude(subject):lower()]
    end
  end
  local regex, why = moonlet.regex(matcher)
  if not regex then
    return nil, "it is no regular expression: " .. why
  end
  return function(subject)
    local fits_older_name = subject == "task" and regex:find("Task") ~= nil
    return fits_older_name or (regex:find(subject) or regex:find(tool_names.claude(subject))) ~= nil
  end
end
