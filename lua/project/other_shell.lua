-- Which shell runs commands where there is no bash. It is looked for as the `bash` tool does.

local ANYONE_MAY_RUN = tonumber("111", 8)

local has_bash = false

---@param name string
---@return string? path
local function find(name)
  for folder in (os.getenv("PATH") or "/usr/bin:/bin"):gmatch("%f[^:\0]/[^:]*") do
    local stat = moonlet.fs.stat(folder .. "/" .. name)
    if stat and stat.kind == "file" and stat.mode & ANYONE_MAY_RUN ~= 0 then
      return folder .. "/" .. name
    end
  end
end

---@return string? name such as "dash" or "busybox"; nil if there is bash
return function()
  -- Only a find is remembered, since the model may install it.
  has_bash = has_bash or find("bash") ~= nil
  if has_bash then
    return nil
  end
  local name = moonlet.fs.resolve(find("sh") or "/bin/sh"):match("/([%w.-]+)$")
  return name ~= "bash" and name or "sh"
end
