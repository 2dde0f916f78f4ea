-- What the user sees of jobs: the live block, the look of `job_output`, and /jobs.

local Job = require("jobs.job")
local Output = require("jobs.output")
local glyphs = require("front.glyphs")

local MAX_PORT = 65535

local view = {}

---@return ui.Block?
function view.block()
  local rows = {}
  for _, job in ipairs(Job.all) do
    local status = job:has_failed() and "failed with code " .. job.code
      or job.code and not job.stopped_by and "done"
      or job:status()
    rows[#rows + 1] = not job.is_retired
        and {
          text = glyphs.own("%d %s · %s"):format(job.id, status, job:name()),
          style = job:has_failed() and "bad" or job.code and "faint" or nil,
          action = not job.code and { label = "Stop", input = "/jobs stop " .. job.id } or nil,
        }
      or nil
  end
  return rows[1] and { title = "Jobs", rows = rows } or nil
end

---How a job ended stays in sight until the next run.
function view.retire_ended()
  for _, job in ipairs(Job.all) do
    job.is_retired = job.code ~= nil
  end
end

---@param args table which may not have been checked yet
---@return ui.Look
function view.look(args)
  local typed = (args.input or "") ~= "" and glyphs.own(" ← ") .. moonlet.json.encode(args.input) or ""
  return { subject = ("job %s%s"):format(args.id or "?", typed) }
end

---@return string
local function list()
  local lines = {}
  for id, job in ipairs(Job.all) do
    lines[id] = ("%2d  %-20s %s"):format(id, job:status(), job:name())
  end
  return lines[1] and table.concat(lines, "\n") or "No background jobs."
end

---What the user looks at here is still new to the model.
---@param text string
---@return moonlet.Result|string|nil, string?
function view.command(text)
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
  local job, why = Job.find(math.tointeger(tonumber(id)))
  if not job then
    return nil, why
  elseif to_stop then
    job:stop("user")
    return ("Job %d: %s."):format(job.id, job:status())
  end
  local output = job.output:read(Output.START)
  return ("%s[Job %d: %s.%s]"):format(output, job.id, job:status(), output == "" and " No output yet." or "")
end

return view
