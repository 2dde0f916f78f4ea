-- Opens an address in the user's browser, where there is one to open.

---In a session of its own, a browser that this starts outlives moonlet.
local APART = 'exec $(command -v setsid) "$@" >/dev/null 2>&1'

---@param name string
---@return string?
local function variable(name)
  return os.getenv(name) ~= "" and os.getenv(name) or nil
end

---@return string? command
local function opener()
  if variable("BROWSER") then
    return assert(variable("BROWSER")):match("[^:]+")
  elseif not moonlet.term.interactive or variable("SSH_CONNECTION") then
    return nil
  end
  return moonlet.os == "macos" and "open"
    or (variable("DISPLAY") or variable("WAYLAND_DISPLAY")) and "xdg-open"
end

---The address is printed too, so a failure here needs no word.
---@param address string http or https
---@return moonlet.Process?
return function(address)
  local command = opener()
  if not command then
    return nil
  end
  local words = moonlet.fs.stat(command) and { command } or require("std.words")(command)
  local argv = { "sh", "-c", APART, "sh" }
  for _, word in ipairs(words) do
    argv[#argv + 1] = word ~= "%s" and word or nil
  end
  argv[#argv + 1] = address
  return words[1] and moonlet.process({ argv = argv })
end
