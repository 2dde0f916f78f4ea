-- What the model does with jobs: starting one, typing into it, waiting for it and reading it.

local Job = require("jobs.job")
local mode = require("std.mode")

local MAX_WAIT, WAIT_FOR_PATTERN = 600, 30
---Without a `wait`, input is followed until the job has been silent for the first of these, or the second is over.
local QUIET_SECONDS, ANSWER_SECONDS = 0.3, 3
---A terminal drops the rest of a line of over 4,095 bytes in silence.
local MAX_LINE_BYTES, MAX_INPUT_BYTES = 4000, 64 * 1024
---Room in a result for the notes around the output.
local NOTE_BYTES = 700

---@class jobs.Arguments
---@field id integer
---@field input? string
---@field wait? number
---@field wait_for? string
---@field stop? boolean

local tools = {}

---@param call moonlet.Call
---@return moonlet.Result?, string?
function tools.start(call)
  if not call.args.background then
    return nil, "terminal needs background: true. Then send input and read the output with job_output."
  end
  local is_moved = (moonlet.fs.stat(moonlet.paths.workspace) or {}).kind ~= "folder"
  local job, why = Job.start(call)
  if not job then
    return nil, why
  end
  local use = job.has_terminal and "Read its output and send it input" or "Read its output"
  local text = ("Started job %d. %s with job_output."):format(job.id, use)
  if is_moved then
    local note = " The workspace %s no longer exists, so the job was started in the nearest folder above it."
    text = text .. note:format(moonlet.paths.workspace)
  end
  return { text = text, details = { job = job.id } }
end

---@param job jobs.Job
---@param input string
---@return string? why it can't be sent
local function objection_to_input(job, input)
  if not job.has_terminal then
    return ("job %d takes no input; start the command again with background and terminal"):format(job.id)
  elseif job.code then
    return ("job %d has ended (%s), so nothing was sent; read it without input"):format(job.id, job:status())
  end
  local longest = 0
  for line in input:gmatch("[^\r\n]+") do
    longest = math.max(longest, #line)
  end
  if longest > MAX_LINE_BYTES or #input > MAX_INPUT_BYTES then
    local limits = "nothing was sent: input is limited to %d bytes a line and %d in all; put it in a file"
    return limits:format(MAX_LINE_BYTES, MAX_INPUT_BYTES)
  end
end

---The job may be a shell, and no rule can read keystrokes. So no rule allows them, and none is offered.
---@param call moonlet.Call
---@return moonlet.Verdict
function tools.judge_input(call)
  local name, job, why = mode.of(call.agent), Job.find(call.args.id)
  if name == "yolo" then
    return { decision = "allow", by = "mode", reason = "yolo mode" }
  elseif not job then
    -- It may be there by the time that the call runs.
    return { decision = "deny", by = "mode", reason = why }
  elseif objection_to_input(job, call.args.input) then
    -- It will only fail, which tells the model more than a refusal does.
    return { decision = "allow", by = "mode", reason = "nothing can be sent" }
  elseif name == "auto" and job.is_sandboxed then
    return { decision = "allow", by = "mode", reason = "auto mode, in the sandbox" }
  end
  return {
    decision = "ask",
    by = "mode",
    reason = ("it types into job %d, which runs `%s`"):format(job.id, job:name()),
    hint = "To allow it, pass --yolo, or start the job in the sandbox of --auto.",
  }
end

---A prompt such as "(Pdb)" or "[y/n]" is often given as it stands, so the very text counts too.
---@param pattern string
---@return fun(text: string): any
local function matcher(pattern)
  local is_compiled, regex = pcall(moonlet.regex, "(?m)" .. pattern)
  return function(text)
    return text:find(pattern, 1, true) or is_compiled and regex and regex:find(text)
  end
end

---A terminal shows what is typed, and that is not yet the job's answer.
---@param text string
---@param input string
---@return string
local function without_echo(text, input)
  for typed in moonlet.text.masked(input):gmatch("[^\r\n]+") do
    local at = text:find(typed .. "\n", 1, true)
    if at then
      text = text:sub(1, at - 1) .. text:sub(at + #typed)
    elseif typed:sub(1, #text) == text then
      return ""
    end
  end
  return text
end

---@param job jobs.Job
---@param args jobs.Arguments
---@param from jobs.Mark
---@return boolean has_matched
local function wait(job, args, from)
  local matches = args.wait_for and matcher(args.wait_for)
  local seconds = args.wait or matches and WAIT_FOR_PATTERN or args.input and ANSWER_SECONDS or 0
  local ends_when_quiet = not (args.wait or matches)
  local deadline = moonlet.now() + math.min(seconds, MAX_WAIT)
  while true do
    if matches then
      local text
      text, from = job.output:glance(from)
      if matches(without_echo(text, args.input or "")) then
        return true
      end
    end
    local left = math.min(deadline - moonlet.now(), ends_when_quiet and QUIET_SECONDS or MAX_WAIT)
    if job.code or left <= 0 or not job:wait_for_change(left) then
      return false
    end
  end
end

---@param args jobs.Arguments
---@param call moonlet.Call
---@return moonlet.Result?, string?
function tools.output(args, call)
  -- Some models fill in every field.
  args = {
    id = args.id,
    input = args.input ~= "" and args.input or nil,
    wait = args.wait,
    wait_for = args.wait_for ~= "" and args.wait_for or nil,
    stop = args.stop,
  }
  local job, why = Job.find(args.id)
  why = why or job and args.input and objection_to_input(job, args.input) or nil
  if why or not job then
    return nil, why
  end
  local from = job.output.seen
  if args.input then
    from = job.output:mark()
    -- Enter sends a carriage return.
    job.process:write((args.input:gsub("\r?\n", "\r")))
  end
  local has_matched = wait(job, args, from)
  if args.stop then
    job:stop("model")
  end

  local text
  text, job.output.seen = job.output:read(job.output.seen, math.max(call.output_limit - NOTE_BYTES, 0))
  job.is_end_known = job.is_end_known or job.code ~= nil and not call.nested
  local notes = { ("Job %d: %s."):format(job.id, job:status()), text == "" and "No new output." or nil }
  if args.wait_for and not has_matched then
    table.insert(notes, "Nothing matched wait_for.")
  end
  if args.input and args.input:find("[^%c]$") and not (has_matched or job.code) then
    table.insert(notes, "The input did not end in a line break, so the job may still wait for one.")
  end
  return {
    text = ("%s[%s]"):format(text, table.concat(notes, " ")),
    details = { job = job.id, exit_code = job.code },
  }
end

return tools
