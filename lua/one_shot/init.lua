-- One task, then exit. Standard output gets the answer and nothing else.

local report = require("one_shot.report")
local slash = require("front.slash")

local SILENT_PIPE_SECONDS = 3
local LAST_WORDS_SECONDS = 2
local MAX_PIPED_BYTES = 10 * 1024 * 1024
local EXIT_CODES = { done = 0, failed = 1, limit = 3, refused = 4, interrupted = 130 }
local EXIT_USAGE, EXIT_READER_LEFT = 2, 141

moonlet.setting({
  name = "prompt",
  short = "p",
  optional = "",
  placeholder = "TEXT",
  sources = { "flag" },
  description = "The task",
})
moonlet.setting({
  name = "format",
  short = "f",
  default = "text",
  choices = { "text", "json", "jsonl" },
  description = "What goes to standard output",
})
moonlet.setting({ name = "quiet", short = "q", type = "boolean", description = "Show no progress" })

local is_literal = moonlet.setting({
  name = "literal",
  type = "boolean",
  sources = { "flag" },
  description = "Give /, ! and @ in the task no meaning",
})
local leaves_stdin = moonlet.setting({
  name = "no_stdin",
  type = "boolean",
  sources = { "flag" },
  description = "Leave standard input unread",
})
local attached = moonlet.setting({
  name = "attach",
  type = "list",
  split = false,
  placeholder = "FILE",
  sources = { "flag" },
  description = "Send this text file or picture with the prompt",
})
---@type moonlet.Setting
local tools_setting = {
  name = "tools",
  type = "list",
  placeholder = "NAMES",
  sources = { "flag" },
  merge = function(_, later)
    return later
  end,
  description = "Offer only these tools, or none",
}
local tools = moonlet.setting(tools_setting)

if attached[1] then
  require("one_shot.attach")(attached)
  leaves_stdin = leaves_stdin
    or require("std.lists").find(attached, function(file)
        return file == "/dev/stdin" or file == "/dev/fd/0" or file == "/proc/self/fd/0"
      end)
      ~= nil
end
-- The Rust API can give an empty list, and means none by it.
if tools_setting.source then
  require("one_shot.tools")(tools)
end

---Under --literal, a "-" after "--" or joined to an option is a stranger's text like any other.
---@return boolean
local function may_wait_for_pipe()
  for _, word in ipairs(is_literal and moonlet.arguments or { "-" }) do
    if word == "-" or word == "--" then
      return word == "-" and not leaves_stdin
    end
  end
  return false
end

---The prompt's words leave the `main` event, so that no front end takes one, such as /web, for its own command.
---@param event table
---@param proceed function
local function hide_words(event, proceed)
  local prompt, dashes = { moonlet.settings.prompt ~= "" and moonlet.settings.prompt or nil }, {}
  for _, word in ipairs(event.words or {}) do
    table.insert(word == "-" and may_wait_for_pipe() and dashes or prompt, word)
  end
  moonlet.settings.prompt, event.words = prompt[1] and table.concat(prompt, " "), dashes
  return proceed(event)
end

if is_literal then
  moonlet.on("main", hide_words, { order = "outermost" })
end

---@param problem string
---@param kind? string
---@return moonlet.Outcome
local function failure(problem, kind)
  return { text = "", status = "failed", error = problem, kind = kind }
end

---@param patience? number how long to wait for the first byte
---@return string? text
---@return string? why
local function read_pipe(patience)
  local stdin = moonlet.stdio()
  stdin.limit = MAX_PIPED_BYTES
  local first, why = stdin:read(nil, patience)
  if why == "timeout" then
    warn(
      ("nothing came on standard input in %d s, so it is passed over; pass - to wait for it"):format(patience)
    )
  end
  if not first then
    return "", nil
  end
  local rest, problem = stdin:read("all")
  if not rest then
    return nil, ("standard input: %s; name a file in the prompt instead"):format(problem)
  end
  local text = (first .. rest):gsub("^\xEF\xBB\xBF", "")
  if text:find("\0", 1, true) then
    return nil, "standard input is not UTF-8 text; name a file in the prompt instead"
  end
  return text
end

---@param text string
---@return boolean
local function is_command(text)
  return not is_literal and slash.parse(text) ~= nil
end

---Piped text and a literal prompt go in as attachments, so that nothing in them is taken for a command.
---@param words string[]
---@return moonlet.Message?, string?
local function read_task(words)
  local parts, waits_for_pipe = {}, false
  for _, word in ipairs({ moonlet.settings.prompt or "", table.unpack(words) }) do
    if word == "-" and may_wait_for_pipe() and not is_command(parts[1] or "") then
      waits_for_pipe = true
    elseif word ~= "" then
      parts[#parts + 1] = word
    end
  end
  local task = { text = table.concat(parts, " "), attachments = {} }
  if waits_for_pipe or not (leaves_stdin or moonlet.term.stdin or is_command(task.text)) then
    local piped, why = read_pipe(parts[1] and not waits_for_pipe and SILENT_PIPE_SECONDS or nil)
    if not piped then
      return nil, why
    end
    task.attachments[1] = piped:find("%S") and piped or nil
  end
  if is_literal and task.text:find("%S") then
    table.insert(task.attachments, 1, task.text)
    task.text = ""
  end
  return task
end

---@param event table the `main` event
---@param job { agent?: moonlet.Agent }
---@return moonlet.Outcome
local function work(event, job)
  local problem = event.problem or event.failures[1]
  if problem then
    return failure(problem, "usage")
  end
  local task, why = read_task(event.words)
  if task then
    job.agent, why = moonlet.call("open")
  end
  if not (task and job.agent) then
    return failure(why --[[@as string]], "usage")
  end
  if not (task.text:find("%S") or task.attachments[1]) then
    -- A script may know what there is to do, such as an unfinished goal.
    task.text = moonlet.call("one_shot.default", { agent = job.agent })
    if not task.text then
      return failure(
        "there is no prompt; give one as an argument or on standard input, or see --help",
        "usage"
      )
    end
  end
  report.follow(job.agent)
  return job.agent:input(task)
end

moonlet.on("main", function(event)
  moonlet.store.is_one_shot = true
  local job, signal_code = {}, nil
  local worker = moonlet.spawn(function()
    return work(event, job)
  end)
  local _ <close> = moonlet.on("signal", function(signal, proceed)
    if not signal.exit_code or signal_code then
      return proceed(signal)
    end
    signal_code = signal.exit_code
    if not (job.agent and job.agent:cancel()) then
      worker:cancel()
    end
    -- The last words may be stuck behind a reader that never reads.
    moonlet.sleep(LAST_WORDS_SECONDS)
    return proceed(signal)
  end)

  local outcome, problem = worker:wait()
  outcome = outcome or failure(problem)
  if outcome.error == report.READER_LEFT then
    return EXIT_READER_LEFT
  elseif signal_code then
    outcome.status, outcome.error = "interrupted", "interrupted"
  end
  local code = signal_code
    or (outcome.kind == "usage" and EXIT_USAGE)
    or EXIT_CODES[outcome.status]
    or EXIT_CODES.failed
  return report.finish(outcome) and code or math.max(code, EXIT_CODES.failed)
end, { order = "base" })
