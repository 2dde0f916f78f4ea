-- The variables that choose a model: from the environment, the project's .env, or the user's.

local variables = {}

---@type { path: string, values: table<string, string>, is_trusted?: boolean }[]?
local files

---@return { path: string, values: table<string, string>, is_trusted?: boolean }[]
local function read_files()
  local paths, found, seen = moonlet.paths, {}, {}
  for _, folder in ipairs({ paths.workspace, paths.project, paths.repo or paths.project, paths.config }) do
    local path = folder .. "/.env"
    if not seen[path] and moonlet.fs.stat(path) then
      found[#found + 1] = {
        path = path,
        values = require("secrets.api").read_dotenv(path),
        is_trusted = folder == paths.config or nil,
      }
    end
    seen[path] = true
  end
  return found
end

---@param names? string[]
---@param accept fun(file: table, name: string): boolean
---@return string? value of the first that is set
---@return string? origin
local function find(names, accept)
  for _, name in ipairs(names or {}) do
    local value = os.getenv(name)
    if value and value ~= "" then
      return value, name
    end
  end
  files = files or read_files()
  for _, file in ipairs(files) do
    for _, name in ipairs(names or {}) do
      if (file.values[name] or "") ~= "" and accept(file, name) then
        return file.values[name], ("%s in %s"):format(name, file.path)
      end
    end
  end
end

---@type table<string, boolean>
local verdicts = {}

---A URL in a project's file could lead the user's key and code anywhere.
---@param file table
---@param name string
---@return boolean
local function may_redirect(file, name)
  local claim = ("%s in %s"):format(name, file.path)
  if verdicts[claim] == nil then
    local description = ("a model server in its .env (%s=%s)"):format(name, file.values[name])
    verdicts[claim] = file.is_trusted
      or moonlet.trust({ name = claim, content = file.values[name], description = description })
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
  return (find(names, may_redirect))
end

---A key that stands beside a skipped URL was meant for that server, and goes to no other.
---@param names? string[]
---@param url_names? string[]
---@return string? key
---@return string? origin
function variables.key(names, url_names)
  return find(names, function(file)
    for _, name in ipairs(url_names or {}) do
      if verdicts[("%s in %s"):format(name, file.path)] == false then
        return false
      end
    end
    return true
  end)
end

return variables
