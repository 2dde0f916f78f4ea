-- /sandbox.

local mode = require("std.mode")
local saved = require("sandbox.saved_hosts")
local support = require("sandbox.support")

local settings = moonlet.settings

---@param list string[]
---@return string
local function listed(list)
  return list[1] and table.concat(list, ", ") or "none"
end

---@param agent moonlet.Agent
---@return string
local function overview(agent)
  if support.problem() then
    return ("There is no sandbox here: %s."):format(support.problem())
  end
  local lines = {
    mode.is_sandboxed(agent) and "The sandbox is on."
      or "The sandbox is off; --auto or --sandbox turns it on.",
    "Also writable: " .. listed(settings.sandbox_writable),
    "Hosts: " .. (settings.sandbox_network and "all" or listed(settings.sandbox_hosts)),
    "Saved hosts: " .. listed(saved:texts()),
    "Caches: " .. require("sandbox.caches").folder(),
  }
  lines[#lines + 1] = not support.is_isolated() and ("Note: %s."):format(support.lack_of_isolation()) or nil
  return table.concat(lines, "\n")
end

---@param text string
---@param agent moonlet.Agent
---@return any, string?
return function(text, agent)
  local host = text:lower():match("^forget%s+(%S+)$")
  if text == "" then
    return overview(agent)
  elseif not host then
    return { text = "usage: /sandbox [forget HOST]", is_error = true, kind = "usage" }
  end
  local is_done, why = saved:set(host, false)
  return is_done and ("Forgot %s for this project."):format(host), why
end
