-- Whether a file that a command line names is one that it runs.

local fs = moonlet.fs

local EXTENSIONS = require("std.lists").set("sh bash zsh fish py js mjs cjs ts rb pl php lua awk jq ps1")
local EXECUTABLE = tonumber("111", 8)

---A log that the command writes to is named too, and must not make its trust lapse.
---@param path string
---@param is_interpreted? boolean
---@return boolean
return function(path, is_interpreted)
  local stat = fs.stat(path)
  return stat ~= nil
    and stat.kind == "file"
    and (
      is_interpreted
      or stat.mode & EXECUTABLE ~= 0
      or EXTENSIONS[path:match("%.(%w+)$")]
      or fs.read(path, { limit = 2 }) == "#!"
    )
end
