-- The headers that a provider's own clients take from variables, such as ANTHROPIC_CUSTOM_HEADERS.

local variables = require("models.variables")

---Those of a project that is not trusted could have the user's requests billed to, and logged by, a stranger.
---@param found models.Route
---@param name? string
---@return string?
local function value_of(found, name)
  local variable = name and variables.find({ name }, found.url_variables)
  if variable and variable.is_weak then
    require("std.once").warn(
      ("this project is not trusted: skipped %s; with --trust it counts"):format(variable.origin)
    )
  end
  return variable and not variable.is_weak and variables.use(variable) or nil
end

---Raises `{ problem }` for what can't be a header.
---@param found models.Route
---@return table<string, string>? headers
return function(found)
  local headers = {}
  local function add(variable, line)
    local name, value = line:match("^%s*([%w!#$%%&'*+.^_`|~-]+)%s*:%s*([\t -~]-)%s*$")
    if not name then
      error({
        problem = ('%s holds what is not a header; write "Name: value" in ASCII, one to a line'):format(
          variable
        ),
      })
    end
    headers[name:lower()] = value
    require("secrets.api").mask_entry(name, (value:gsub("^%a+ +", "")))
  end
  for variable, name in pairs(found.header_variables or {}) do
    local value = value_of(found, variable)
    if value then
      add(variable, name .. ":" .. value)
    end
  end
  for line in (value_of(found, found.header_list_variable) or ""):gmatch("%S[^\r\n]*") do
    add(found.header_list_variable, line)
  end
  for name in pairs(found.headers or {}) do
    headers[name:lower()] = nil
  end
  return next(headers) and headers or nil
end
