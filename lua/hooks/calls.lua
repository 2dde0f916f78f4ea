-- The hooks before and after a tool call.

local mode = require("std.mode")
local run = require("hooks.run")
local tool_names = require("std.tool_names")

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

---Hooks for Edit and Write guard files by `file_path`, so they see a patch as one such call for each of its files.
---@param call moonlet.Call
---@return { name: string, path?: string }[] the call itself, first
local function guises_of(call)
  local path = TAKES_FILE_PATH[call.name] and type(call.args.path) == "string" and call.args.path or nil
  local guises = { { name = call.name, path = path } }
  -- Not `call.access`: a layer may have rewritten the patch since that was worked out.
  local tool = call.name == "apply_patch"
    and type(call.args.input) == "string"
    and moonlet.find("tool", call.name)
  for _, written in ipairs(tool and tool.access and tool.access(call.args).writes or {}) do
    table.insert(guises, { name = moonlet.fs.stat(written) and "edit_file" or "write_file", path = written })
  end
  return guises
end

---What a hook's `if` is held against.
---@param call moonlet.Call
---@param guise { name: string, path?: string }
---@return { name: string, args: table, access: moonlet.Access }
local function as_seen(call, guise)
  local access = { readonly = false, reads = {}, writes = {}, commands = {}, hosts = call.access.hosts }
  if guise.path then
    access[guise.name == "read_file" and "reads" or "writes"][1] = moonlet.fs.resolve(guise.path)
  elseif call.name == "bash" and type(call.args.command) == "string" then
    access.commands[1] = call.args.command
  elseif call.name ~= "apply_patch" then
    access = call.access
  end
  return { name = guise.name, args = call.args, access = access }
end

---@param hooks hooks.Hook[]
---@param event string
---@param call moonlet.Call
---@param guises { name: string, path?: string }[]
---@param response? table
---@return hooks.Answer
---@return table input the arguments, as the hook saw them
local function run_for_call(hooks, event, call, guises, response)
  local together, seen = {}, nil
  for _, guise in ipairs(guises) do
    local input = moonlet.json.decode(moonlet.json.encode(call.args))
    input.file_path = guise.path and moonlet.fs.resolve(guise.path) or input.file_path
    input.subagent_type = call.name == "task" and (input.agent_type or "general-purpose")
      or input.subagent_type
    local fields = { tool_name = tool_names.claude(guise.name), tool_input = input, tool_use_id = call.id }
    fields.tool_response = response
    fields.error = event == "PostToolUseFailure" and response and response.text or nil
    local answer = run(hooks, {
      event = event,
      agent = call.agent,
      subject = guise.name,
      call = as_seen(call, guise),
      fields = fields,
    })
    if seen then
      -- Consent to one file is none to the whole patch.
      answer.allow, answer.input, answer.output = nil, nil, nil
    end
    for key, value in pairs(answer) do
      together[key] = together[key] and together[key] .. "\n" .. value or value
    end
    seen = seen or input
  end
  if together.halt then
    halt(call.agent, together.halt)
  end
  return together, seen or {}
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
    local answer, seen = run_for_call(hooks, "PreToolUse", call, guises_of(call))
    for key, value in pairs(answer.input or {}) do
      if value ~= seen[key] then
        local is_type = call.name == "task" and key == "subagent_type"
        call.args[TAKES_FILE_PATH[call.name] and key == "file_path" and "path" or is_type and "agent_type" or key] =
          value
      end
    end
    call.hook_answer = answer
    local result = proceed(call)
    add_note(result, answer.context)
    return result
  end, { order = "innermost" })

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
  end, { order = "hooks" })

  moonlet.on("permit", function(call, proceed)
    local answer, verdict = call.hook_answer or {}, proceed(call)
    if answer.allow and verdict.decision == "ask" then
      return { decision = "allow", reason = answer.allow, by = "hook", hidden = verdict.hidden }
    end
    return verdict
  end, { order = "inner" })
end

---@param hooks hooks.Hook[]
function calls.PostToolUse(hooks)
  moonlet.on("execute", function(call, proceed)
    local guises = guises_of(call)
    local result = proceed(call)
    local text = moonlet.text.masked(result.text)
    local response =
      { text = text, success = not result.is_error, stdout = call.name == "bash" and text or nil }
    for _, event in ipairs({ "PostToolUse", result.is_error and "PostToolUseFailure" or nil }) do
      local answer = run_for_call(hooks, event, call, guises, response)
      result.text = answer.output or result.text
      add_note(result, answer.refusal and "The call ran, and then " .. answer.refusal)
      add_note(result, answer.context)
    end
    return result
  end, { order = "hooks" })
end

---The hook answers in the user's place, unless a rule or another hook wants the user themselves.
---@param hooks hooks.Hook[]
function calls.PermissionRequest(hooks)
  moonlet.on("ask", function(event, proceed)
    if event.kind ~= "approval" then
      return proceed(event)
    end
    local call = event.call
    local answer = run_for_call(hooks, "PermissionRequest", call, guises_of(call))
    if answer.refusal or answer.halt then
      return { text = "no", reason = answer.refusal or answer.halt }
    elseif answer.allow and not (answer.failure or call.needs_user or event.verdict.by == "hook") then
      return "yes"
    end
    return proceed(event)
  end, { order = "outer" })
end

return calls
