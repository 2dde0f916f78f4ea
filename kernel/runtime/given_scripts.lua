-- Running the scripts that --script names.

local native = require("native")
local paths = require("runtime.paths")
local scripts = require("runtime.scripts")
local settings = require("runtime.settings")

local MAX_PIPED_BYTES = 10 * 1024 * 1024

local given_scripts = {}

---A pipe can be read only once, however often the scripts are loaded.
---@type table<string, string?>
local piped = {}

---@param file string as --script names it
---@return string path
---@return string? source
---@return string? why
local function read(file)
  local folder = paths.known.started_in or "/"
  -- The link to a pipe, as from `<(...)`, leads nowhere once it is resolved.
  local path = file:find("^/") and file or folder .. "/" .. file
  local kind = (native.stat(path) or {}).kind
  if not piped[path] and kind and kind ~= "file" and kind ~= "folder" then
    local pipe <close> = io.open(path, "rb")
    local source = pipe and (pipe:read(MAX_PIPED_BYTES + 1) or "")
    if #(source or "") > MAX_PIPED_BYTES then
      return path, nil, path .. ": over the limit of 10 MiB for a pipe; name a file instead"
    end
    piped[path] = source
  end
  if piped[path] then
    return path, piped[path]
  end
  path = native.resolve(folder, file)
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
