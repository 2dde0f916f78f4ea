-- Replies that end a run and are no answer: an empty one, a call written as text, reasoning without its opening tag.

local MAX_REPEATS = 2
local EMPTY = "Your reply was empty. Go on with the task, or give your answer."
local STRAY_CALL = "You wrote a tool call as text, so it did not run. Make it as a real tool call, with nothing after it. "
  .. "If it was only an example, give your answer again and say so."

---Some templates write `<think>` into the prompt, so that the reply has only the closing tag.
---@param reply moonlet.Reply
local function split_off_reasoning(reply)
  local thoughts, answer = reply.text:match("^(.-)</think>(.*)$")
  if not thoughts or (reply.reasoning or "") ~= "" or thoughts:find("<think>", 1, true) then
    return
  end
  local is_in_code = select(2, thoughts:gsub("`+", "")) % 2 == 1 or thoughts:find("\n[ \t]+$")
  local is_in_sentence = thoughts:find("[\"'(*]$") and answer:find("^[\"')*]")
    or thoughts:find(" $") and not answer:find("^\n%s*%S")
  if not (is_in_code or is_in_sentence) then
    answer = answer:gsub("^%s*</think>", ""):gsub("^%s+", "")
    reply.reasoning, reply.text, reply.has_stray_reasoning = thoughts, answer, true
  end
end

---What each agent's latest reply had in place of an answer.
---@type table<moonlet.Agent, "empty"|"call"|"possible call"|nil>
local faults = setmetatable({}, { __mode = "k" })

---@param event table the `model` event
---@param reply moonlet.Reply
---@return "call"|"possible call"|nil fault
local function recover_calls(event, reply)
  local agent, model = event.agent, event.model
  if model.text_calls == false or not (reply.text:find('"', 1, true) or reply.text:find("<[%w_:]+[=>]")) then
    return nil
  end
  local strays = require("recovery.stray_calls")(reply.text, function(name)
    return require("recovery.other_names").tool(agent, name)
  end)
  local may_run = model.text_calls or event.has_text_tools or not model.is_known
  if strays and strays.calls and may_run then
    reply.text, reply.calls = strays.text, strays.calls
  elseif strays and (may_run or strays.is_tagged) then
    return strays.is_intended and "call" or "possible call"
  end
end

moonlet.on("model", function(event, proceed)
  local reply = proceed(event)
  if not reply.is_error then
    split_off_reasoning(reply)
  end
  local is_last = not (reply.is_error or reply.calls and reply.calls[1]) and (reply.stop or "end") == "end"
  if not event.extra then
    faults[event.agent] = is_last and (not reply.text:find("%S") and "empty" or recover_calls(event, reply))
      or nil
  end
  return reply
end, { order = "read_reply" })

-- Outside the layer that joins the parts of a long reply, whose last part may well be empty.
moonlet.on("run", function(event, proceed)
  local agent = event.agent
  faults[agent] = nil
  local outcome, repeats = proceed(event), 0
  while
    not outcome.is_error
    and faults[agent]
    and (faults[agent] ~= "empty" or not outcome.text:find("%S"))
  do
    local fault = faults[agent]
    local problem = fault == "empty" and "the model's reply was empty"
      or "the model wrote a tool call as text"
    if repeats == MAX_REPEATS and fault == "possible call" then
      warn("the answer holds what looks like a tool call, which did not run")
      break
    elseif repeats == MAX_REPEATS then
      problem = ("%s, %d times in a row; try again, or another model"):format(problem, repeats + 1)
      return { text = problem, is_error = true, kind = fault == "empty" and "empty" or nil }
    end
    warn(problem, "; asking again")
    local seq =
      agent:append({ type = "user", source = "non_answer", text = fault == "empty" and EMPTY or STRAY_CALL })
    outcome = proceed({ takes_cut_reply = event.takes_cut_reply })
    local has_worked_since = #agent:entries({ after = seq, brief = true }) > 1
    repeats = has_worked_since and 0 or repeats + 1
  end
  return outcome
end, { order = "non_answers" })
