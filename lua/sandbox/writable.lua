-- Where a command in the sandbox may write.

local once = require("std.once")
local places = require("project.api").places

local fs, paths = moonlet.fs, moonlet.paths

local DEVICES = { "/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts" }
local TEMPORARY = {
  fs.resolve(os.getenv("TMPDIR") or "/tmp"),
  fs.resolve("/tmp"),
  fs.resolve("/var/tmp"),
  fs.resolve("/dev/shm"),
}

local writable = {}

---Without namespaces, what is inside a writable folder can't be fenced off.
---@param folder string
---@return boolean
function writable.holds_ours(folder)
  return places.is_within(paths.config, folder) or places.is_within(paths.state, folder)
end

---@param only_reads? boolean
---@return string[] paths the devices and the temporary folders
function writable.scratch(only_reads)
  local list = { table.unpack(DEVICES) }
  for _, folder in ipairs(TEMPORARY) do
    local is_left_out = folder ~= TEMPORARY[1] and writable.holds_ours(folder)
      or only_reads and places.is_within(paths.workspace, folder)
    list[#list + 1] = not is_left_out and folder or nil
  end
  return list
end

---@return string[] paths those, the workspace, and what the user added
function writable.all()
  local list = writable.scratch()
  for _, added in ipairs({ places.workspace(), moonlet.settings.sandbox_writable }) do
    for _, path in ipairs(added) do
      local real = fs.resolve(path)
      -- A command may have put a link in the place of a workspace that is in a temporary folder.
      if path == paths.workspace and real ~= path then
        once.warn(
          ("the sandbox can't write to the workspace %s, because it now leads to %s"):format(path, real)
        )
      elseif fs.stat(path) then
        list[#list + 1] = real
      else
        once.warn(("the sandbox can't write to %s, because it does not exist; create it first"):format(path))
      end
    end
  end
  for _, folder in ipairs(list) do
    if writable.holds_ours(folder) then
      once.warn(
        ("the sandbox can write to %s, so a command could change moonlet's own settings or rules"):format(
          folder
        )
      )
    end
  end
  return list
end

return writable
