-- Questions to the user, as ACP's permission requests.

local rpc = require("std.rpc")
local updates = require("acp.updates")

---@param event table of the `ask` operation
---@return table[] options
---@return table<string, string> answers by option id
local function options_for(event)
  local options, answers = {}, {}
  local function offer(id, name, kind, answer)
    options[#options + 1], answers[id] =
      { optionId = id, name = moonlet.text.masked(name), kind = kind }, answer
  end
  if event.kind == "choice" then
    for index, choice in ipairs(event.choices) do
      offer(tostring(index), choice, "allow_once", choice)
    end
    offer("no", "None of these", "reject_once")
    return options, answers
  end
  offer("yes", event.call and "Allow" or "Yes", "allow_once", "yes")
  local verdict = event.verdict or {}
  local rule = verdict.rule or verdict.rules and verdict.rules[1] and table.concat(verdict.rules, ", ")
  if rule then
    offer("always", "Always allow " .. rule, "allow_always", "always")
  end
  offer("no", event.call and "Reject" or "No", "reject_once", "no")
  return options, answers
end

---A title is cut short, and an editor need not show `rawInput`, so the content has all that is being approved.
---@param view acp.View
---@param event table
---@return table
local function call_to_approve(view, event)
  local call = updates.call(view:id_of(event.call), event.call)
  local content, args = updates.diffs(event.preview), call.rawInput
  if not content[1] then
    local whole = event.call.name == "bash" and args.command or moonlet.json.encode(args, { pretty = true })
    content[1] = updates.text_content(whole)
  end
  content[#content + 1] = event.verdict.reason
    and updates.text_content(moonlet.text.masked(event.verdict.reason))
  call.content = content
  return call
end

---@param session acp.Session
---@param event table
---@return string?, string?
return function(session, event)
  if event.kind == "text" then
    return nil, "an editor can't be asked for text"
  end
  local view, options, answers = session.view, options_for(event)
  local subject = event.kind == "approval" and call_to_approve(view, event)
  if not subject then
    -- A request must be about a call, so the question becomes one.
    subject = { toolCallId = "question_" .. moonlet.random(4), title = moonlet.text.masked(event.question) }
    view:begin_call({ toolCallId = subject.toolCallId, title = subject.title })
  end
  local request = { sessionId = session.id, toolCall = subject, options = options }
  local result, problem = session.peer:request("session/request_permission", request)
  local outcome = rpc.table(result and result.outcome)
  local answer = outcome.outcome == "selected" and answers[outcome.optionId] or answers.no
  if event.kind ~= "approval" then
    view:update_call(subject.toolCallId, updates.result({ text = answer or "no", is_error = not result }))
  end
  if problem then
    return nil, "the editor did not ask: " .. problem.message
  end
  return answer, not answer and "the user chose none" or nil
end
