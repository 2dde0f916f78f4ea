-- How the mode and the rules would judge a call, without making it, and without running hooks.

local judge = require("permissions.judge")

local foresee = {}

---@param agent moonlet.Agent
---@param name string
---@param access table what it touches; the rest of `moonlet.Access` is empty
---@return moonlet.Verdict
function foresee.verdict(agent, name, access)
  for _, list in ipairs({ "reads", "writes", "commands", "hosts" }) do
    access[list] = access[list] or {}
  end
  local call = { name = name, args = {}, agent = agent, access = access }
  return judge.within_limits(call --[[@as moonlet.Call]], judge.by_mode)
end

---@param agent moonlet.Agent
---@param path string
---@return "allow"|"ask"|"deny"
function foresee.reading(agent, path)
  return foresee.verdict(agent, "read_file", { readonly = true, reads = { moonlet.fs.resolve(path) } }).decision
end

---Whether a command is allowed, or there is a user to ask about it.
---@param agent moonlet.Agent
---@param command string
---@return boolean
function foresee.may_run(agent, command)
  local decision = foresee.verdict(agent, "bash", { readonly = false, commands = { command } }).decision
  return decision == "allow" or decision == "ask" and moonlet.term.interactive
end

return foresee
