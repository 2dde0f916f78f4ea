-- Trust in the scripts that a project's hook names. The hook's own text is trusted with the project's config.

local config = require("hooks.config")

local trust = {}

---What the user has been asked about, so that a "no" is not asked again.
---@type table<string, true>
local asked = {}

---The first call also fixes what --trust covers.
---@param hook hooks.Hook
---@param may_ask boolean
---@return true?, string?
function trust.check(hook, may_ask)
  if not hook.is_projects then
    return true
  end
  local argv = hook.args and { hook.command, table.unpack(hook.args) }
  local names, fingerprint =
    require("project.api").scripts_in(config.line(hook), argv, (hook.source or {}).folder)
  local scripts = table.concat(names, ", ")
  local claim = { name = "hook " .. config.line(hook), content = fingerprint }
  if may_ask and not asked[claim.name .. fingerprint] then
    asked[claim.name .. fingerprint] = true
    claim.description = ("a %s hook whose script is new or has changed (%s)"):format(hook.event, scripts)
  end
  if moonlet.trust(claim) then
    return true
  end
  local advice = "review it, then agree when moonlet asks in a terminal, or start again with --trust"
  return nil, ("%s is new or has changed, and is not trusted; %s"):format(scripts, advice)
end

return trust
