-- The hooks before and after a tool call.

local mode = require("mode")
local run = require("hooks.run")
local tool_names = require("tool_names")

local TAKES_FILE_PATH = { read_file = true, write_file = true, edit_file = true }

---From a task of its own, since this one ends with the run.
---@param agent moonlet.Agent
---@param reason string
local function halt(agent, reason)
  local canceller = moonlet.spawn(function()
    mode.root(agent):cancel({ status = "failed", reason = reason })
  end, { detached = true })
  canceller:wait()
end

---@param hooks hooks.Hook[]
---@param event string
---@param call moonlet.Call
---@param response? table
---@return hooks.Answer
---@return table input the arguments, as the hook saw them
local function run_for_call(hooks, event, call, response)
  local input = moonlet.json.decode(moonlet.json.encode(call.args))
  if TAKES_FILE_PATH[call.name] and type(input.path) == "string" then
    input.file_path = moonlet.fs.resolve(input.path)
  end
  local fields = { tool_name = tool_names.claude(call.name), tool_input = input, tool_use_id = call.id }
  fields.tool_response = response
  local answer = run(hooks, { event = event, agent = call.agent, subject = call.name, fields = fields })
  if answer.halt then
    halt(call.agent, answer.halt)
  end
  return answer, input
end

---@param result moonlet.Result
---@param note? string
local function add_note(result, note)
  if note then
    result.text = result.text .. "\n\n" .. note
  end
end

local calls = {}

---The hook runs innermost, so that it sees the final arguments. Its decision is then part of the verdict:
---an objection outranks other scripts, consent does not, and the deny and ask rules have the last word.
---@param hooks hooks.Hook[]
function calls.PreToolUse(hooks)
  moonlet.on("tool", function(call, proceed)
    local answer, seen = run_for_call(hooks, "PreToolUse", call)
    for key, value in pairs(answer.input or {}) do
      if value ~= seen[key] then
        call.args[TAKES_FILE_PATH[call.name] and key == "file_path" and "path" or key] = value
      end
    end
    call.hook_answer = answer
    local result = proceed(call)
    add_note(result, answer.context)
    return result
  end, { order = -math.huge })

  moonlet.on("permit", function(call, proceed)
    local answer = call.hook_answer or {}
    local blocked = answer.refusal or answer.failure or answer.halt
    if blocked then
      return { decision = "deny", reason = blocked, by = "hook" }
    end
    local verdict = proceed(call)
    if answer.ask and verdict.decision ~= "deny" then
      local hint = "Run moonlet in a terminal, or change the hook."
      return { decision = "ask", reason = answer.ask, by = "hook", hint = hint, hidden = verdict.hidden }
    end
    return verdict
  end, { order = 800 })

  moonlet.on("permit", function(call, proceed)
    local answer, verdict = call.hook_answer or {}, proceed(call)
    if answer.allow and verdict.decision == "ask" then
      return { decision = "allow", reason = answer.allow, by = "hook", hidden = verdict.hidden }
    end
    return verdict
  end, { order = -50 })
end

---@param hooks hooks.Hook[]
function calls.PostToolUse(hooks)
  moonlet.on("execute", function(call, proceed)
    local result = proceed(call)
    local text = moonlet.text.masked(result.text)
    local response =
      { text = text, success = not result.is_error, stdout = call.name == "bash" and text or nil }
    local answer = run_for_call(hooks, "PostToolUse", call, response)
    result.text = answer.output or result.text
    add_note(result, answer.refusal and "The call ran, and then " .. answer.refusal)
    add_note(result, answer.context)
    return result
  end, { order = 70 })
end

return calls
