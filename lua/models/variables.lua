-- The variables that choose a model: from the environment, the user's .env, or the project's.
--
-- A project's .env is mostly meant for the project's own program. Unless it is trusted, it only fills gaps.

local variables = {}

---@class models.VariableFile
---@field path string
---@field values table<string, string>
---@field is_users boolean
---@field has_trusted_url? boolean

---@class models.Variable
---@field value string
---@field origin string its name, and its file if it has one
---@field is_projects? boolean
---@field is_weak? boolean it is from a project that is not trusted

---@type models.VariableFile[]?
local files

---@return models.VariableFile[]
local function read_files()
  local paths, found, seen = moonlet.paths, {}, {}
  local place = require("project.api").original()
  for _, folder in ipairs({ place.workspace, place.project, place.repo or place.project, paths.config }) do
    local path = folder .. "/.env"
    if not seen[path] and moonlet.fs.stat(path) then
      local values = require("secrets.api").read_dotenv(path)
      found[#found + 1] = { path = path, values = values, is_users = folder == paths.config }
    end
    seen[path] = true
  end
  return found
end

---Nobody is asked. Who agreed to a project's server has agreed to the key and the model beside it.
---@param file models.VariableFile
---@param origin string
---@param value string
---@return boolean
local function is_trusted(file, origin, value)
  return file.is_users or file.has_trusted_url or moonlet.trust({ name = origin, content = value })
end

---@param names? string[]
---@return models.Variable? first that is set
function variables.in_environment(names)
  for _, name in ipairs(names or {}) do
    local value = os.getenv(name)
    if value and value ~= "" then
      return { value = value, origin = name }
    end
  end
end

---@param name string
---@return models.Variable?
function variables.in_users_file(name)
  files = files or read_files()
  for _, file in ipairs(files) do
    if file.is_users and (file.values[name] or "") ~= "" then
      return { value = file.values[name], origin = ("%s in %s"):format(name, file.path) }
    end
  end
end

---@param names? string[]
---@param accept fun(file: models.VariableFile, name: string): boolean
---@return models.Variable? first that is set, and a weak one only if there is no other
local function find(names, accept)
  local set = variables.in_environment(names)
  if set or not names then
    return set
  end
  files = files or read_files()
  local weak
  for _, file in ipairs(files) do
    for _, name in ipairs(names or {}) do
      local value, origin = file.values[name] or "", ("%s in %s"):format(name, file.path)
      if value ~= "" and accept(file, name) then
        local found = { value = value, origin = origin, is_projects = not file.is_users }
        if is_trusted(file, origin, value) then
          return found
        end
        found.is_weak, weak = true, weak or found
      end
    end
  end
  return weak
end

---@type table<string, boolean>
local verdicts = {}

---A URL in a project's file could lead the user's key and code anywhere.
---@param file models.VariableFile
---@param name string
---@return boolean
local function may_redirect(file, name)
  local claim = ("%s in %s"):format(name, file.path)
  if verdicts[claim] == nil then
    local description = ("a model server in its .env (%s=%s)"):format(name, file.values[name])
    verdicts[claim] = file.is_users
      or moonlet.trust({ name = claim, content = file.values[name], description = description })
    file.has_trusted_url = file.has_trusted_url or verdicts[claim]
    if not verdicts[claim] then
      local advice = "pass --trust, or agree when moonlet asks in a terminal"
      warn(("this project is not trusted: skipped %s; %s"):format(claim, advice))
    end
  end
  return verdicts[claim]
end

---@param names? string[]
---@return string? url
function variables.url(names)
  return (find(names, may_redirect) or {}).value
end

---A key that stands beside a skipped URL was meant for that server, and goes to no other.
---@param names? string[]
---@param url_names? string[]
---@return models.Variable?
function variables.find(names, url_names)
  return find(names, function(file)
    for _, name in ipairs(url_names or {}) do
      if verdicts[("%s in %s"):format(name, file.path)] == false then
        return false
      end
    end
    return true
  end)
end

---Tells the user, if it is the project's.
---@param variable models.Variable
---@return string value
function variables.use(variable)
  if variable.is_projects then
    require("std.once").warn(("using %s, which is this project's"):format(variable.origin))
  end
  return variable.value
end

---Raises `{ problem }` if a placeholder in it has no value.
---@param value any
---@param origin string where the value stands, for the error
---@return any
function variables.expanded(value, origin)
  if type(value) ~= "string" or not value:find("${", 1, true) then
    return value
  end
  local text, why = require("secrets.api").expand(value)
  return text or error({ problem = ("%s: %s"):format(origin, why) })
end

return variables
