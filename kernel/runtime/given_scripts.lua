-- Running the scripts that --script names.

local native = require("native")
local paths = require("runtime.paths")
local scripts = require("runtime.scripts")
local settings = require("runtime.settings")

local given_scripts = {}

---@param file string as --script names it
---@return string path
---@return string? source
---@return string? why
local function read(file)
  local path, source, why = require("runtime.read_pipe")(file)
  if path then
    return path, source, why
  end
  path = native.resolve(paths.known.started_in or "/", file)
  return path, native.read(path)
end

---Only a flag names them. Trust covers the text of a project's config file, and not what that text points to.
---@param load runtime.Load
---@param pinned? table<string, string> the only sources that may run
function given_scripts.run(load, pinned)
  local files = settings.declare({
    name = "script",
    type = "list",
    split = false,
    placeholder = "FILE",
    sources = { "flag" },
    description = "Load one more Lua script",
  })
  for _, file in ipairs(files) do
    local path, source, why = read(file)
    if not source then
      table.insert(load.problems, "--script " .. why)
    elseif pinned and pinned[path] ~= source then
      table.insert(load.problems, path .. " has changed, and only the user's /reload loads it again")
    elseif not load.given[path] then
      load.given[path] = source
      scripts.run_one(load, { name = path, path = path, origin = "flag", source = source })
    end
  end
end

return given_scripts
