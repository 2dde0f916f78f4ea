-- Commands that run on while the agent works. The kernel ends them when moonlet exits.

local shorten = require("std.shorten")

local MAX_RUNNING = 16
local MAX_FILE_BYTES = 16 * 1024 * 1024
local TAIL_BYTES = 28000
local MAX_WAIT = 600
local MAX_PORT = 65535
---Room in a result for the notes around the output.
local NOTE_BYTES = 500
---What a job left running may hold its pipe open, so its end is reported this long after the shell's.
local DRAIN_SECONDS = 0.5
local STOP_SECONDS = 3

---@class jobs.Job
---@field id integer
---@field command string
---@field process moonlet.Process
---@field watcher moonlet.Task ends after the shell does
---@field path string where its output is kept
---@field tail string the end of its output
---@field size integer of all its output
---@field seen integer how much of that the model has had
---@field saved integer how much of it is in the file
---@field code? integer
---@field stopped? boolean

moonlet.store.jobs = moonlet.store.jobs or {}
---@type jobs.Job[]
local all = moonlet.store.jobs

local jobs = {}

---@param job jobs.Job
---@param text string
local function keep(job, text)
  local fits = text ~= "" and job.saved == job.size and job.size + #text <= MAX_FILE_BYTES
  if fits and moonlet.fs.write(job.path, text, { append = true, private = true }) then
    job.saved = job.saved + #text
  end
  job.size = job.size + #text
  job.tail = shorten.to_end(job.tail .. text, TAIL_BYTES)
end

---@param job jobs.Job
local function watch(job)
  local reader = moonlet.spawn(function()
    local filter = moonlet.text.filter()
    repeat
      local chunk = job.process:read()
      keep(job, filter(chunk))
    until not chunk
  end)
  local code = job.process:wait()
  reader:wait(DRAIN_SECONDS)
  job.code = code
  require("std.ui").refresh()
end

---@param job jobs.Job
---@return string
local function status_of(job)
  if not job.code then
    return "running"
  elseif job.stopped then
    return "stopped"
  end
  return "exited with code " .. job.code
end

---@param job jobs.Job
local function stop(job)
  job.stopped = job.stopped or not job.code
  job.process:close()
  job.watcher:wait(STOP_SECONDS)
end

---@param id? integer
---@return jobs.Job?, string?
local function find(id)
  if all[id] then
    return all[id]
  end
  local known = all[1] and "the latest is " .. #all or "none was started since moonlet began"
  return nil, ("there is no job %s; %s"):format(id, known)
end

---@param call moonlet.Call
---@return moonlet.Result?, string?
function jobs.start(call)
  local running = 0
  for _, job in ipairs(all) do
    if not job.code then
      running = running + 1
    end
  end
  if running >= MAX_RUNNING then
    return nil, ("%d jobs are running, which is the limit; stop one with job_output"):format(running)
  end
  local command = call.args.command
  local is_moved = (moonlet.fs.stat(moonlet.paths.workspace) or {}).kind ~= "folder"
  local process, why = moonlet.process({ command = command, call = call, detached = true })
  if not process then
    return nil, why
  end
  local job = {
    id = #all + 1,
    command = command,
    process = process,
    path = ("%s/job-%s.txt"):format(moonlet.paths.outputs, moonlet.random(6)),
    tail = "",
    size = 0,
    seen = 0,
    saved = 0,
  }
  job.watcher = moonlet.spawn(function()
    watch(job)
  end, { detached = true })
  all[job.id] = job
  require("std.ui").refresh()
  local text = ("Started job %d. Read its output with job_output."):format(job.id)
  if is_moved then
    local note = " The workspace %s no longer exists, so the job was started in the nearest folder above it."
    text = text .. note:format(moonlet.paths.workspace)
  end
  return { text = text, details = { job = job.id } }
end

---@param job jobs.Job
---@param from integer how many bytes to pass over
---@param room integer
---@return string
local function report(job, from, room)
  local text = shorten.to_end(job.tail, math.min(job.size - from, room))
  local skipped = job.size - from - #text
  if text ~= "" and text:sub(-1) ~= "\n" then
    text = text .. "\n"
  end
  if skipped > 0 then
    local part = job.saved == job.size and "All" or ("The first %d bytes"):format(job.saved)
    local where = job.saved > 0 and (" %s of the output: %s"):format(part, job.path) or ""
    text = ("[%d earlier bytes are left out.%s]\n%s"):format(skipped, where, text)
  end
  return ("%s[Job %d: %s.%s]"):format(text, job.id, status_of(job), text == "" and " No new output." or "")
end

---@param args { id: integer, wait?: number, stop?: boolean }
---@param limit integer
---@return moonlet.Result?, string?
function jobs.output(args, limit)
  local job, why = find(args.id)
  if not job then
    return nil, why
  end
  job.watcher:wait(math.max(math.min(args.wait or 0, MAX_WAIT), 0))
  if args.stop then
    stop(job)
  end
  local text = report(job, job.seen, math.max(limit - NOTE_BYTES, 0))
  job.seen = job.size
  return { text = text, details = { job = job.id, exit_code = job.code } }
end

---@return string
local function list()
  local lines = {}
  for id, job in ipairs(all) do
    local first_line = moonlet.text.clip(job.command:match("[^\n]*"), 80)
    lines[id] = ("%2d  %-20s %s"):format(id, status_of(job), first_line)
  end
  return lines[1] and table.concat(lines, "\n") or "No background jobs."
end

---@return ui.Block?
function jobs.block()
  local rows = {}
  for id, job in ipairs(all) do
    local is_failed = job.code and job.code ~= 0 and not job.stopped
    rows[id] = {
      text = ("%d %s · %s"):format(
        id,
        is_failed and "failed with code " .. job.code or status_of(job),
        job.command
      ),
      style = is_failed and "bad" or job.code and "faint" or nil,
      action = not job.code and { label = "Stop", input = "/jobs stop " .. id } or nil,
    }
  end
  return rows[1] and { title = "Jobs", rows = rows } or nil
end

---What the user looks at here is still new to the model.
---@param text string
---@return moonlet.Result|string|nil, string?
function jobs.command(text)
  if text == "" then
    return list()
  end
  local port = math.tointeger(tonumber(text:match("^forward%s+(%d+)$") or ""))
  if port and port > 0 and port <= MAX_PORT then
    return require("sandbox.api").forward(port)
  end
  local to_stop = text:match("^stop%s+(%d+)$")
  local id = to_stop or text:match("^%d+$")
  if not id then
    return { text = "usage: /jobs [ID | stop ID | forward PORT]", is_error = true, kind = "usage" }
  end
  local job, why = find(math.tointeger(tonumber(id)))
  if not job then
    return nil, why
  elseif to_stop then
    stop(job)
    return ("Job %d: %s."):format(job.id, status_of(job))
  end
  return report(job, 0, TAIL_BYTES)
end

return jobs
