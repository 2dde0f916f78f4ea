-- What a query can read beside the workspace: the system and the user's tools, but none of the user's other files.

local lists = require("std.lists")

local fs = moonlet.fs

local SYSTEM = lists.set([[
  /bin /gnu /lib /lib32 /lib64 /nix /opt /proc /sbin /snap /sys /usr /System /Library /Applications /private/var/db
  /dev/null /dev/zero /dev/random /dev/urandom ~/.config/git/ignore ~/.config/pip ~/.config/go
]])
---Beside a folder of PATH, these hold the rest of its programs.
local INSTALLED =
  lists.set("bin installs lib lib64 libexec plugins pyenv.d pyvenv.cfg shims version versions")
local OTHERS_MAY_READ = tonumber("004", 8)

---@return string[]
local function find()
  local list = {}
  local function add(path)
    list[#list + 1] = fs.stat(path) and fs.resolve(path) or nil
  end
  for path in pairs(SYSTEM) do
    add(path)
  end
  add(os.getenv("RUSTUP_HOME") or "~/.rustup")
  -- Root could read the rest too.
  for _, name in ipairs(fs.list("/etc") or {}) do
    if name ~= "ssh" and (fs.stat("/etc/" .. name) or { mode = 0 }).mode & OTHERS_MAY_READ ~= 0 then
      add("/etc/" .. name)
    end
  end
  local home = fs.resolve("~")
  for folder in (os.getenv("PATH") or ""):gmatch("%f[^:\0]/[^:]+") do
    local prefix = folder:match("^(.*)/bin/?$") or folder:match("^(.*)/shims/?$")
    if fs.resolve(folder) ~= home then
      add(folder)
    end
    for name in pairs(prefix and prefix ~= home and INSTALLED or {}) do
      add(prefix .. "/" .. name)
    end
  end
  return list
end

---@type string[]?
local found

---@return string[] paths a list of the caller's own
return function()
  found = found or find()
  return lists.extend({}, found)
end
