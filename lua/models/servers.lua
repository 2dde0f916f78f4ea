-- Asking a server which models it has, and how large their windows are.

local query = require("models.query")

local ask, dig, entry_named, size = query.ask, query.dig, query.entry, query.size

local LOAD_TIMEOUT = 300

local servers = {}

---The models that can chat. Those with "code" in their name come first.
---@param server models.Server
---@return { [integer]: { id: string }, is_answer?: boolean } models with `is_answer` if a model server sent the list
---@return string? why the server did not answer
function servers.list(server)
  local answer, why = ask(server, "models")
  local models, coders = { is_answer = answer.object == "list" }, 0
  for _, entry in ipairs(query.list(answer.data)) do
    local name = type(dig(entry, "id")) == "string" and entry.id:lower()
    if name and name:find("code") and not name:find("embed") then
      coders = coders + 1
      table.insert(models, coders, entry)
    elseif name and not (name:find("embed") or name:find("rerank")) then
      models[#models + 1] = entry
    end
  end
  return models, why
end

---Tags of one model share its runner, which Ollama lists under the tag that loaded it. So the one that was just
---used is the one with the same weights that is to stay loaded the longest.
---@param server models.Server
---@param name string
---@param loaded any
---@return table?
local function shared_runner(server, name, loaded)
  local weights = dig(entry_named(ask(server, "/api/tags").models, "name", name), "details", "parameter_size")
  local latest
  for _, runner in ipairs(query.list(loaded)) do
    local is_same = (dig(runner, "details", "parameter_size") or weights) == weights or not weights
    if
      is_same and (not latest or tostring(dig(runner, "expires_at")) > tostring(dig(latest, "expires_at")))
    then
      latest = runner
    end
  end
  return latest
end

---Ollama knows a model's window only once it is loaded, which the first request would do anyway.
---@param server models.Server
---@param name string
---@return integer?
local function ollama_window(server, name)
  local loaded = ask(server, "/api/ps").models
  local runner = entry_named(loaded, "name", name)
  if
    loaded
    and not runner
    and next((ask(server, "/api/generate", { model = name, stream = false }, LOAD_TIMEOUT)))
  then
    loaded = ask(server, "/api/ps").models
    runner = entry_named(loaded, "name", name) or shared_runner(server, name, loaded)
  end
  return size(dig(runner, "context_length"))
end

---The window that the server runs with, which may be far below the one that the model was trained for.
---@param server models.Server
---@param name string
---@param listed { id: string }[] from `list`
---@return integer?
function servers.window(server, name, listed)
  local entry = entry_named(listed, "id", name)
  return size(dig(entry, "max_model_len"))
    or size(dig(entry, "meta", "n_ctx"))
    or size(dig(ask(server, "/props"), "default_generation_settings", "n_ctx"))
    or ollama_window(server, name)
    or size(dig(entry_named(ask(server, "/api/v0/models").data, "id", name), "loaded_context_length"))
    or size(dig(entry, "context_length"))
    or size(dig(entry, "max_input_tokens"))
end

---@param text any such as "3.2B"
---@return number?
local function read_count(text)
  local number, unit = tostring(text):match("^([%d.]+)%s*([MB])$")
  return tonumber(number or "") and tonumber(number) * (unit == "B" and 1e9 or 1e6)
end

---How many parameters a model has, where the server says so: llama.cpp, Ollama and LM Studio do.
---@param server models.Server
---@param name string
---@param listed { id: string }[] from `list`
---@return number?
function servers.parameters(server, name, listed)
  -- llama.cpp with one model answers to any name.
  local entry = entry_named(listed, "id", name)
  local count = size(dig(entry or not listed[2] and listed[1], "meta", "n_params"))
  if count or not entry or dig(entry, "max_model_len") then
    return count
  end
  return read_count(
    dig(entry_named(ask(server, "/api/tags").models, "name", name), "details", "parameter_size")
  ) or read_count(dig(entry_named(ask(server, "/api/v1/models").models, "key", name), "params_string"))
end

---Whether llama.cpp says that its chat template leaves out the tools, or the calls that were made.
---@param server models.Server
---@return "tools"|"calls"|nil dropped
function servers.drops_tools(server)
  local abilities = ask(server, "/props").chat_template_caps
  return dig(abilities, "supports_tools") == false and "tools"
    or dig(abilities, "supports_tool_calls") == false and "calls"
    or nil
end

return servers
