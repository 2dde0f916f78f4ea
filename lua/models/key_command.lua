-- A key that a command prints. It is fetched for the first request, kept only in memory, and fetched anew when refused.

---Long enough to unlock a password manager.
local TIMEOUT = 120
local MAX_KEY_BYTES = 16 * 1024
local LAST_WORDS_BYTES = 500

moonlet.store.commanded_keys = moonlet.store.commanded_keys or {}
---By command. Subagents share one run of it.
---@type table<string, moonlet.Task?>
local runs = moonlet.store.commanded_keys

local key_command = {}

---The command itself is trusted with the project's config.json. A script that it names can change by itself.
---@param command string
---@return moonlet.TrustClaim? claim unless the command is the user's
local function claim_on(command)
  if moonlet.find("setting", "providers").source ~= "project" then
    return nil
  end
  local own =
    moonlet.json.decode(moonlet.fs.read(moonlet.paths.config .. "/config.json") or "", { lenient = true })
  for _, provider in pairs(type(own) == "table" and own.providers or {}) do
    if provider.key_command == command then
      return nil
    end
  end
  local names, fingerprint = require("project.api").scripts_in(command)
  local description = ("a key_command whose script is new or has changed (%s)"):format(
    table.concat(names, ", ")
  )
  return names[1] and { name = "key_command " .. command, content = fingerprint, description = description }
end

---Before the model can change a file: the first claim fixes what --trust covers.
function key_command.note_scripts()
  for _, provider in pairs(moonlet.settings.providers) do
    local claim = provider.key_command and claim_on(provider.key_command)
    if claim then
      moonlet.trust({ name = claim.name, content = claim.content })
    end
  end
end

---@param command string
---@return string? key
---@return string? why
local function run(command)
  local finished, why = require("std.child").run({
    command = command,
    -- It may need a key to get a key.
    env = moonlet.env(),
    stderr = "pipe",
    timeout = TIMEOUT,
    limit = MAX_KEY_BYTES,
  })
  if not finished then
    return nil, "could not start: " .. why
  elseif not finished.code then
    return nil, ("did not finish within %d s"):format(TIMEOUT)
  elseif finished.code ~= 0 then
    local words =
      moonlet.text.clip(moonlet.text.masked(finished.errors), LAST_WORDS_BYTES):match("%S.*%f[%s\0]")
    return nil,
      ("exited with code %d%s"):format(finished.code, words and ": " .. moonlet.term.clean(words) or "")
  end
  local key = (moonlet.text.decode(finished.output) or ""):match("^%s*([!-~]*)%s*$")
  if key == "" then
    return nil, "printed nothing"
  elseif not key or #finished.output >= MAX_KEY_BYTES then
    return nil, "must print the key alone, as one word of at most 16 KiB; `| head -n 1` may do it"
  end
  moonlet.mask(key)
  return key
end

---@param server table with a `key_command`
---@param refused? string a key that no longer works
---@return string? key
---@return string? why
function key_command.key(server, refused)
  local command = server.key_command
  local earlier = runs[command]
  local key = earlier and earlier:wait()
  if key and key ~= refused then
    return key
  elseif runs[command] == earlier or not runs[command] then
    local claim = claim_on(command)
    if claim and not moonlet.trust(claim) then
      local advice = "review it, then agree when moonlet asks in a terminal, or start again with --trust"
      return nil, ("this project has %s, which is not trusted; %s"):format(claim.description, advice)
    end
    runs[command] = moonlet.spawn(function()
      return run(command)
    end)
  end
  local why
  key, why = runs[command]:wait()
  return key, not key and ("%s %s"):format(server.key_origin or "key_command", why or "was stopped") or nil
end

---@param event table the `model` event
---@param proceed fun(event: table): moonlet.Reply
---@return moonlet.Reply
function key_command.request(event, proceed)
  local model, reply, refused = event.model, nil, nil
  for _ = 1, 2 do
    local key, why = key_command.key(model, refused)
    if not key then
      return { text = why, is_error = true, kind = "usage" }
    elseif key == refused then
      break
    end
    model.api_key, refused = key, key
    reply = proceed(event)
    if reply.kind ~= "auth" and not (reply.server_error and reply.server_error.status == 401) then
      break
    end
  end
  return reply --[[@as moonlet.Reply]]
end

return key_command
