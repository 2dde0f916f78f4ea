-- One row for each attempt. Each is shown as a call, which every front end knows how to draw.

---@class best_of.Rows
---@field agent moonlet.Agent
---@field calls table<best_of.Attempt, table>
---@field shown table<best_of.Attempt, string>
---@field look moonlet.Handle
---@field started number
local Rows = {}
Rows.__index = Rows

---@param agent moonlet.Agent
---@param attempts best_of.Attempt[]
---@return best_of.Rows
function Rows.show(agent, attempts)
  local self, by_id =
    setmetatable({ agent = agent, calls = {}, shown = {}, started = moonlet.now() }, Rows), {}
  self.look = require("std.ui").look("attempt", function(call, result)
    local attempt = by_id[call.id]
    return attempt and { note = attempt:progress(), rows = { result and attempt:trouble() } }
  end)
  for _, attempt in ipairs(attempts) do
    local access = { readonly = true, reads = {}, writes = {}, commands = {}, hosts = {} }
    local call = { id = attempt.agent.id, name = "attempt", args = { description = attempt:title() } }
    call.agent, call.access, call.nested, call.has_started = agent, access, true, true
    self.calls[attempt], by_id[call.id] = call, attempt
    moonlet.call("show", { type = "call", agent = agent, call = call })
  end
  return self
end

---@param attempt best_of.Attempt
function Rows:update(attempt)
  local text = attempt:progress()
  if self.calls[attempt] and text ~= self.shown[attempt] then
    self.shown[attempt] = text
    moonlet.call(
      "show",
      { type = "progress", agent = self.agent, call = self.calls[attempt], text = text .. "\n" }
    )
  end
end

---@param attempts best_of.Attempt[]
function Rows:finish(attempts)
  local _ <close> = self.look
  for _, attempt in ipairs(attempts) do
    local call, seconds = self.calls[attempt], moonlet.now() - self.started
    self.calls[attempt] = nil
    local result = { text = ("Attempt %d: %s"):format(attempt.number, attempt:summary()) }
    result.text, result.is_error =
      moonlet.text.masked(result.text), attempt.status ~= "won" and attempt.status ~= "eligible"
    result.details = { stopped = attempt.status == "stopped" or nil }
    if call then
      moonlet.call(
        "show",
        { type = "result", agent = self.agent, call = call, result = result, seconds = seconds }
      )
    end
  end
end

return Rows
