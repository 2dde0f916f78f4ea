-- The audit: each decision on a call is a note in the log.

moonlet.on("permit", function(call, proceed)
  local verdict = proceed(call)
  if verdict.decision ~= "ask" then
    require("permissions.audit_log").record(call, verdict)
  end
  return verdict
end, { order = "audit" })

moonlet.on("ask", function(event, proceed)
  local answer = proceed(event)
  if event.kind == "approval" then
    local is_agreed = not answer.is_error and (answer.text == "yes" or answer.text == "always")
    require("permissions.audit_log").record(event.call, {
      decision = is_agreed and "allow" or "deny",
      by = answer.is_error and "nobody to ask" or "user",
      matched = answer.text == "always" and event.verdict.rule or event.verdict.matched,
      reason = event.verdict.reason,
    })
  end
  return answer
end, { order = "observe" })

moonlet.command({
  name = "audit",
  description = "List the decisions on tool calls",
  usage = "[COUNT]",
  group = "Safety",
  run = function(text, agent)
    return require("permissions.decisions").command(text, agent)
  end,
})
