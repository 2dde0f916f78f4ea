-- Reading a pipe that an option names. It can be read only once, however often the scripts are loaded.

local fs = require("runtime.fs")
local native = require("native")
local paths = require("runtime.paths")

local MAX_BYTES = 10 * 1024 * 1024

---For the bundled features, and no part of the public API.
---@class moonlet
---@field _read_pipe fun(file: string): string?, string?, string?

---@type table<string, string?>
local contents = {}

---@param path string
---@return boolean
local function is_pipe(path)
  -- Whatever a descriptor holds may have no name, and is another thing to another process.
  return path == "/dev/stdin" or path:find("^/dev/fd/") ~= nil or (native.stat(path) or {}).kind == "other"
end

---@param file string as an option names it
---@return string? path nil unless it is a pipe
---@return string? bytes
---@return string? why
return function(file)
  -- Not resolved, since the link to a pipe, as from `<(...)`, leads nowhere.
  local path = file:find("^/") and file:gsub("^/proc/self/fd/", "/dev/fd/"):gsub("^/dev/fd/0$", "/dev/stdin")
    or file:find("^~/") and paths.resolve(file)
    or (paths.known.started_in or "") .. "/" .. file
  if contents[path] or not is_pipe(path) then
    return contents[path] and path, contents[path]
  end
  local pipe <close>, why = fs.open(path)
  if not pipe then
    return path, nil, why
  end
  pipe.limit = MAX_BYTES
  contents[path], why = pipe:read("all")
  why = why and why:find("^over the limit") and "over the limit of 10 MiB for a pipe; name a file instead"
    or why
  return path, contents[path], why and path .. ": " .. why
end
