-- Writing a decision to the log.

local SUBJECT_BYTES = 200

local audit = {}

---A subagent's decisions go to the session that the user sees.
---@param call moonlet.Call
---@param verdict moonlet.Verdict
---@param subject? string
function audit.record(call, verdict, subject)
  local agent, access = require("std.mode").root(call.agent), call.access
  subject = subject or access.commands[1] or access.writes[1] or access.hosts[1] or access.reads[1]
  agent:append({
    type = "note",
    kind = "permission",
    id = call.id,
    agent = call.agent ~= agent and call.agent.id or nil,
    tool = call.name,
    -- Masking comes first, or half a secret could be left.
    subject = subject and moonlet.text.clip(moonlet.text.masked(subject), SUBJECT_BYTES),
    decision = verdict.decision,
    by = verdict.by or "script",
    rule = verdict.matched,
    reason = verdict.reason,
  })
end

return audit
