-- `moonlet.fs.snapshot`: following a tree that commands may change.

local errors = require("runtime.errors")
local native = require("native")
local paths = require("runtime.paths")
local tasks = require("runtime.tasks")

local OPTIONS = {
  cache = "string",
  file = "string",
  hidden = "table|nil",
  file_limit = "number",
  total_limit = "number",
  tidy = "boolean|nil",
}

---@class runtime.Snapshot: moonlet.Snapshot
---@field handle native.Snapshot
local Snapshot = {}
Snapshot.__index = Snapshot

function Snapshot:changes()
  local is_whole, why = tasks.await(self.handle:scan())
  if why then
    error(why, 0)
  end
  self.is_partial = not is_whole
  return function()
    return self.handle:next_change()
  end
end

function Snapshot:keep()
  local _, why = tasks.await(self.handle:keep())
  return not why or nil, why
end

---@param root string
---@param options moonlet.SnapshotOptions
---@return moonlet.Snapshot?, string?
return function(root, options)
  errors.expect(root, "string", "a path")
  errors.expect_fields(options, OPTIONS, "snapshot")
  local resolved = require("runtime.copy")(options)
  resolved.cache, resolved.file, resolved.hidden =
    paths.resolve(options.cache), paths.resolve(options.file), {}
  for index, path in ipairs(options.hidden or {}) do
    resolved.hidden[index] = paths.resolve(path)
  end
  local handle, why = tasks.await(native.snapshot(paths.resolve(root), resolved))
  return handle and setmetatable({ handle = handle }, Snapshot), why
end
