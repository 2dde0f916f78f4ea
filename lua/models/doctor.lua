-- The body of /doctor. It sends the model one small request.

local remedies = require("models.remedies")

local PROBE_TIMEOUT = 120
local SMALL_WINDOW = 16000
---Tokens that must be left beside the prompt: for a short task, a file and a reply.
local LEAST_ROOM = 1500
local BYTES_PER_TOKEN = 4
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
    require("project.api").settings_folder() .. "/config.json",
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
local function check_sandbox(note)
  local shortfall = require("sandbox.api").shortfall()
  note(shortfall and "warn" or "ok", "sandbox", shortfall or "commands can be confined")
end

---@param note doctor.Note
---@param agent moonlet.Agent
---@param model moonlet.Model
local function check_window(note, agent, model)
  local prompt = agent:prompt()
    or {
      system = moonlet.call("prompt", { agent = agent }),
      tools = moonlet.call("declare", { agent = agent }),
    }
  local bytes = #(prompt.system or "")
  for _, tool in ipairs(prompt.tools) do
    bytes = bytes + #moonlet.json.encode({ tool.name, tool.description, tool.schema })
  end
  local tokens = bytes // BYTES_PER_TOKEN
  local facts = ("%d tokens, of which the prompt takes about %d"):format(model.window, tokens)
  if tokens + LEAST_ROOM > model.window then
    local smaller = "--profile bare or a shorter AGENTS.md makes the prompt smaller"
    note("FAIL", "window", ("%s: too small; %s. %s"):format(facts, remedies.for_window(model), smaller))
  elseif model.window < SMALL_WINDOW then
    note("warn", "window", ("%s: little for coding; %s"):format(facts, remedies.for_window(model)))
  else
    note(
      "ok",
      "window",
      facts .. (model.is_window_assumed and "; assumed, so give the real one as --context-window" or "")
    )
  end
end

---@param note doctor.Note
---@param model moonlet.Model
local function check_key_sources(note, model)
  local variable, other = require("models.keys").overridden(model)
  if variable then
    note(
      "warn",
      "key",
      ("%s in the environment overrides %s; run `unset %s` to use that"):format(variable, other, variable)
    )
  end
end

---@param note doctor.Note
---@param model moonlet.Model
---@param reply moonlet.Reply
---@param has_text_tools boolean the server refused tools
local function check_tools(note, model, reply, has_text_tools)
  local lack = model.lacks_tools
    or model.base_url and require("models.servers").drops_tools(model --[[@as models.Server]])
    or has_text_tools and "model"
  local has_called = reply.calls[1] or lack and reply.text:find('"read_file"', 1, true)
  if lack and not (lack == "tools" and reply.calls[1]) then
    note(has_called and "warn" or "FAIL", "tools", ("%s; %s"):format(remedies.for_tools(model, lack)))
  elseif has_called then
    note("ok", "tools", "the model called a tool")
  else
    local advice = "check the server's tool-call options, or use a model that was trained for tools"
    note("warn", "tools", "the model was asked to call a tool and did not; " .. advice)
  end
end

---@param note doctor.Note
---@param agent moonlet.Agent
---@param model moonlet.Model
local function check_server(note, agent, model)
  local mends = require("models.mends")
  local probe <close> = assert(moonlet.agent({ parent = agent, store = false }))
  probe:append({ type = "prompt", system = "Use the tools.", tools = { PROBE_TOOL } })
  model.retries = 0
  model.first_byte_timeout, model.idle_timeout = PROBE_TIMEOUT, PROBE_TIMEOUT
  if model.base_url then
    mends.forget(agent, model)
  end
  local started = moonlet.now()
  local reply = probe:request({ text = "Read the file notes.txt", model = model })
  -- A URL may carry a key in its query, or a password before its host.
  local place = (model.base_url or "a script"):gsub("%?.*", ""):gsub("//[^/]*@", "//")
  if reply.is_error then
    local is_about_key = reply.kind == "auth" or model.key_command and not model.api_key
    return note("FAIL", is_about_key and "key" or "server", ("%s: %s"):format(place, reply.text))
  end
  local has_key = model.api_key or model.key_command
  note("ok", "key", has_key and "accepted, from " .. (model.key_origin or "a script") or "none is needed")
  note("ok", "server", ("%s answered in %.1f s"):format(place, moonlet.now() - started))
  local has_text_tools = false
  for _, mend in ipairs(model.base_url and mends.of(probe, model) or {}) do
    note("ok", "mend", "requests go with " .. mend.note)
    has_text_tools = has_text_tools
      or require("models.query").dig(mend, "fields", "dialect", "text_tools") == true
  end
  check_tools(note, model, reply, has_text_tools)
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
  check_sandbox(note)
  -- The server may have been restarted with other options.
  require("models.choice").forget()
  local model = agent:model()
  note(model.error and "FAIL" or "ok", "model", model.error or require("models.commands").summary(model))
  if model.window then
    check_window(note, agent, model)
  end
  if not model.error then
    check_key_sources(note, model)
    check_server(note, agent, model)
  end
  local problem = failures[1] and "a check failed: " .. table.concat(failures, ", ")
  return { text = table.concat(lines, "\n"), is_error = problem ~= nil, error = problem }
end
