-- The diagnostic log: requests, processes, calls and warnings, with their times. It holds no headers or bodies.

local LEVELS = { "off", "error", "warn", "info", "debug" }
local MAX_BYTES = 8 * 1024 * 1024

local chosen = moonlet.setting({
  name = "log_level",
  default = "off",
  choices = LEVELS,
  description = "What goes to moonlet.log in the state folder",
})
if chosen == "off" then
  return
end

local ranks = {}
for rank, level in ipairs(LEVELS) do
  ranks[level] = rank
end

local path = moonlet.paths.state .. "/moonlet.log"

---@return boolean
local function is_full()
  return (moonlet.fs.stat(path) or { size = 0 }).size > MAX_BYTES
end

if is_full() then
  -- A second rename would put the fresh log over the one that was just set aside.
  local lock <close> = moonlet.fs.lock(path .. ".lock", { timeout = 0 })
  if lock and is_full() then
    os.rename(path, path .. ".old")
  end
end

local has_failed = false

---@param level string
---@param message string
---@param ... any
local function log(level, message, ...)
  if ranks[level] > ranks[chosen] or has_failed then
    return
  end
  local text = moonlet.text.masked(message:format(...)):gsub("\n", "\\n")
  local line = ("%s %-5s %s\n"):format(os.date("!%Y-%m-%dT%H:%M:%SZ"), level, moonlet.term.clean(text))
  local written, why = moonlet.fs.write(path, line, { append = true, private = true })
  if not written then
    has_failed = true
    warn("can't write the diagnostic log: " .. why)
  end
end

moonlet.on("http", function(request, proceed)
  local started = moonlet.now()
  local response, why, kind = proceed(request)
  -- A URL may carry a key in its query, or a password before its host.
  local url = request.url:gsub("%?.*", ""):gsub("//[^/]*@", "//")
  local level = response and response.status < 400 and "info" or "warn"
  local seconds = moonlet.now() - started
  log(
    level,
    "%s %s (%d bytes): %s in %.3f s",
    request.method,
    url,
    #(request.body or ""),
    response and response.status or why,
    seconds
  )
  return response, why, kind
end, { order = "base" })

moonlet.on("process", function(process, proceed)
  log("debug", "start %s in %s", process.argv[1], process.cwd)
  return proceed(process)
end, { order = "base" })

moonlet.on("show", function(event, proceed)
  if event.type == "notice" or event.type == "retry" then
    log("warn", "%s", event.text)
  elseif event.type == "reply" then
    log("debug", "reply: %s", moonlet.json.encode(event.reply.usage))
  elseif event.type == "result" then
    log(
      "info",
      "%s %s in %.3f s",
      event.call.name,
      event.result.is_error and "failed" or "ran",
      event.seconds
    )
  elseif event.type == "done" then
    local outcome = event.outcome
    log(
      outcome.error and "error" or "info",
      "session %s: %s",
      outcome.session_id,
      outcome.error or outcome.status
    )
  end
  return proceed(event)
end, { order = "outer" })
