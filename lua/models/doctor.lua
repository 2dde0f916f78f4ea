-- The body of /doctor. It sends the model one small request.

local PROBE_TIMEOUT = 120
local SMALL_WINDOW = 16000
local PROBE_TOOL = {
  name = "read_file",
  description = "Read a file.",
  schema = { type = "object", properties = { path = { type = "string" } }, required = { "path" } },
}

---@alias doctor.Note fun(verdict: "ok"|"warn"|"FAIL", subject: string, text: string)

---@param note doctor.Note
local function check_files(note)
  local files = {}
  for _, path in ipairs({
    moonlet.paths.config .. "/config.json",
    moonlet.paths.project .. "/.moonlet/config.json",
  }) do
    if moonlet.fs.stat(path) then
      table.insert(files, path)
    end
  end
  note("ok", "settings", files[1] and table.concat(files, ", ") or "no config.json; the defaults apply")

  local loaded = 0
  for _, script in ipairs(moonlet.list("script")) do
    if script.error then
      note("FAIL", "scripts", script.error)
    elseif not script.disabled then
      loaded = loaded + 1
    end
  end
  note("ok", "scripts", loaded .. " loaded")
end

---@param note doctor.Note
---@param agent moonlet.Agent
---@param model moonlet.Model
local function check_server(note, agent, model)
  local probe <close> = assert(moonlet.agent({ parent = agent, store = false }))
  probe:append({ type = "prompt", system = "Use the tools.", tools = { PROBE_TOOL } })
  model.retries = 0
  model.first_byte_timeout, model.idle_timeout = PROBE_TIMEOUT, PROBE_TIMEOUT
  local started = moonlet.now()
  local reply = probe:request({ text = "Read the file notes.txt", model = model })
  -- A URL may carry a key in its query, or a password before its host.
  local place = (model.base_url or "a script"):gsub("%?.*", ""):gsub("//[^/]*@", "//")
  if reply.is_error then
    return note("FAIL", reply.kind == "auth" and "key" or "server", ("%s: %s"):format(place, reply.text))
  end
  if model.api_key then
    note("ok", "key", "accepted, from " .. (model.key_origin or "a script"))
  else
    note("ok", "key", "none is needed")
  end
  note("ok", "server", ("%s answered in %.1f s"):format(place, moonlet.now() - started))

  local server = model --[[@as models.Server]]
  if reply.calls[1] then
    note("ok", "tools", "the model called a tool")
  elseif model.base_url and require("models.servers").drops_tools(server) then
    local advice = "start it with --jinja and a template that has them"
    note("FAIL", "tools", "the server's chat template drops tools; " .. advice)
  else
    local advice = "check the server's tool-call options"
    note("warn", "tools", "the model was asked to call a tool and did not; " .. advice)
  end
end

---@param agent moonlet.Agent
---@return table
return function(agent)
  local lines, failures = {}, {}
  local function note(verdict, subject, text)
    lines[#lines + 1] = ("%-5s %-9s %s"):format(verdict, subject, text)
    if verdict == "FAIL" then
      table.insert(failures, subject)
    end
  end
  check_files(note)
  local model = agent:model()
  note(model.error and "FAIL" or "ok", "model", model.error or require("models.commands").summary(model))
  if model.window and model.window < SMALL_WINDOW then
    local advice = "%d tokens is little for coding; raise it on the server if you can"
    note("warn", "window", advice:format(model.window))
  end
  if not model.error then
    check_server(note, agent, model)
  end
  local problem = failures[1] and "a check failed: " .. table.concat(failures, ", ")
  return { text = table.concat(lines, "\n"), is_error = problem ~= nil, error = problem }
end
