-- A small model that has tools seldom stops calling them. Once they bring nothing new, it loses them and must answer.

local tools = require("small_models.tools")

local MAX_FAILED_READS = 2
local ANSWER_NOW = "Now give your answer in plain words, from the results above. Call no more tools."

---@param event table a `run` event
---@param proceed fun(event: table): moonlet.Outcome
---@param max_turns? integer with tools
---@return moonlet.Outcome
return function(event, proceed, max_turns)
  local agent, turns, failed_reads = event.agent, 0, 0
  local last_calls, is_repeating, is_told
  local _ <close> = moonlet.on("tool", function(call, run)
    local result = run(call)
    if call.agent == agent and call.name == "read_file" and not call.nested then
      failed_reads = result.is_error and failed_reads + 1 or 0
    end
    return result
  end)
  local _ <close> = moonlet.on("model", function(request, send)
    if request.agent ~= agent or request.extra then
      return send(request)
    elseif not is_told and (is_repeating or failed_reads >= MAX_FAILED_READS or turns == max_turns) then
      is_told = true
      tools.withhold(agent, true)
      agent:append({ type = "user", source = "small", text = ANSWER_NOW })
    end
    local reply, calls = send(request), {}
    -- Having seen its results in these tags, it may answer in them.
    reply.text = reply.text:match("^%s*<tool_response>%s*(.-)%s*</tool_response>%s*$") or reply.text
    for index, call in ipairs(reply.calls or {}) do
      calls[index] = call.name .. moonlet.json.encode(call.args or {})
    end
    local written = table.concat(calls)
    turns, is_repeating, last_calls = turns + 1, written == last_calls, written
    return reply
  end, { order = "limit_turns" })
  return proceed(event)
end
