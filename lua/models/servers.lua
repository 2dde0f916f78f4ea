-- Asking a server which models it has, and how large their windows are.

local TIMEOUT = 3
local LOAD_TIMEOUT = 300
local MAX_BYTES = 4 * 1024 * 1024

local servers = {}

---@class models.Server
---@field base_url string
---@field api_key? string
---@field key_header? string
---@field api? string

---@param server models.Server
---@param url string
---@param body? table
---@return table answer empty if there was none
---@return string? why
local function fetch(server, url, body)
  local timeout = body and LOAD_TIMEOUT or TIMEOUT
  local key = server.api_key
  local headers = {}
  if server.key_header then
    headers[server.key_header] = key
  elseif key then
    headers.authorization = "Bearer " .. key
  end
  if server.api == "messages" then
    headers["x-api-key"], headers["anthropic-version"] = key, "2023-06-01"
  end
  local request =
    { url = url, headers = headers, timeout = timeout, body = body and moonlet.json.encode(body) }
  local response <close>, why = moonlet.http(request)
  if not response then
    return {}, why
  end
  local answer = response.status == 200 and moonlet.json.decode(response:read(MAX_BYTES, timeout) or "")
  return type(answer) == "table" and answer or {}
end

---Follows keys through an answer of any shape.
---@param value any
---@param ... string
---@return any
local function dig(value, ...)
  for _, key in ipairs({ ... }) do
    value = type(value) == "table" and value[key] or nil
  end
  return value
end

---@param list any
---@param key string
---@param name string
---@return table?
local function entry_named(list, key, name)
  for _, entry in ipairs(type(list) == "table" and list or {}) do
    if dig(entry, key) == name or dig(entry, key) == name .. ":latest" then
      return entry
    end
  end
end

---@param value any
---@return integer?
local function size(value)
  return math.type(value) == "integer" and value > 0 and value or nil
end

---@param server models.Server
---@return string
local function root_of(server)
  return (server.base_url:gsub("/+$", ""):gsub("/v1$", ""))
end

---The models that can chat. Those with "code" in their name come first.
---@param server models.Server
---@return { id: string }[]
---@return string? why the server did not answer
function servers.list(server)
  local answer, why = fetch(server, server.base_url:gsub("/+$", "") .. "/models")
  local models, coders = {}, 0
  for _, entry in ipairs(type(answer.data) == "table" and answer.data or {}) do
    local name = type(dig(entry, "id")) == "string" and entry.id:lower()
    if name and name:find("code") then
      coders = coders + 1
      table.insert(models, coders, entry)
    elseif name and not (name:find("embed") or name:find("rerank")) then
      models[#models + 1] = entry
    end
  end
  return models, why
end

---Ollama knows a model's window only once it is loaded, which the first request would do anyway.
---@param server models.Server
---@param name string
---@return integer?
local function ollama_window(server, name)
  local root = root_of(server)
  local loaded = fetch(server, root .. "/api/ps").models
  if loaded and not entry_named(loaded, "name", name) then
    fetch(server, root .. "/api/generate", { model = name, stream = false })
    loaded = fetch(server, root .. "/api/ps").models
  end
  return size(dig(entry_named(loaded, "name", name), "context_length"))
end

---The window that the server runs with, which may be far below the one that the model was trained for.
---@param server models.Server
---@param name string
---@param listed { id: string }[] from `list`
---@return integer?
function servers.window(server, name, listed)
  local entry, root = entry_named(listed, "id", name), root_of(server)
  return size(dig(entry, "max_model_len"))
    or size(dig(entry, "meta", "n_ctx"))
    or size(dig(fetch(server, root .. "/props"), "default_generation_settings", "n_ctx"))
    or ollama_window(server, name)
    or size(
      dig(entry_named(fetch(server, root .. "/api/v0/models").data, "id", name), "loaded_context_length")
    )
    or size(dig(entry, "context_length"))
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
  local entry, root = entry_named(listed, "id", name), root_of(server)
  local count = size(dig(entry or not listed[2] and listed[1], "meta", "n_params"))
  if count or not entry or dig(entry, "max_model_len") then
    return count
  end
  return read_count(
    dig(entry_named(fetch(server, root .. "/api/tags").models, "name", name), "details", "parameter_size")
  ) or read_count(
    dig(entry_named(fetch(server, root .. "/api/v1/models").models, "key", name), "params_string")
  )
end

---Whether llama.cpp says that its chat template leaves the tools out.
---@param server models.Server
---@return boolean
function servers.drops_tools(server)
  local abilities = fetch(server, root_of(server) .. "/props").chat_template_caps
  return type(abilities) == "table" and abilities.supports_tools == false
end

return servers
