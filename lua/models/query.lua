-- A question to a model's server beside its requests, and reading an answer of any shape.

local TIMEOUT = 3
local MAX_BYTES = 4 * 1024 * 1024

local query = {}

---@class models.Server
---@field base_url string
---@field api_key? string
---@field key_command? string
---@field key_header? string
---@field headers? table<string, string>
---@field api? string

---@param server models.Server
---@param key? string
---@return table<string, string>
function query.headers_for(server, key)
  local headers = {}
  if key then
    local name = (server.key_header or "authorization"):lower()
    headers[name] = name == "authorization" and "Bearer " .. key or key
  end
  if server.api == "messages" then
    headers["x-api-key"], headers["anthropic-version"] = key, "2023-06-01"
  end
  for name, value in pairs(server.headers or {}) do
    headers[name:lower()] = require("secrets.api").expand(value)
  end
  return headers
end

---@param server models.Server
---@param path string below the base URL or, if it begins with a slash, below the server's root
---@param body? table
---@param timeout? number
---@return table answer empty if there was none
---@return string? why
---@return integer? status
function query.ask(server, path, body, timeout)
  local base, parameters = server.base_url:match("^([^?]-)/*(%?.*)$")
  base = base or server.base_url:gsub("/+$", "")
  local url = path:find("^/") and base:gsub("/v1$", "") .. path or base .. "/" .. path
  timeout = timeout or TIMEOUT
  local key = server.key_command and require("models.key_command").key(server) or server.api_key
  local response <close>, why = moonlet.http({
    url = url .. (parameters or ""),
    headers = query.headers_for(server, key),
    timeout = timeout,
    body = body and moonlet.json.encode(body),
  })
  if not response then
    return {}, why
  end
  local text = response.status == 200 and response:read(MAX_BYTES, timeout)
  local answer = text and moonlet.json.decode(moonlet.text.decode(text) or "")
  return type(answer) == "table" and answer or {}, nil, response.status
end

---Follows keys.
---@param value any
---@param ... string
---@return any
function query.dig(value, ...)
  for _, key in ipairs({ ... }) do
    if type(value) ~= "table" then
      return nil
    end
    value = value[key]
  end
  return value
end

---@param value any
---@return any[]
function query.list(value)
  return type(value) == "table" and value or {}
end

---@param list any
---@param key string
---@param name string
---@return table?
function query.entry(list, key, name)
  for _, entry in ipairs(query.list(list)) do
    if query.dig(entry, key) == name or query.dig(entry, key) == name .. ":latest" then
      return entry
    end
  end
end

---@param value any
---@return integer?
function query.size(value)
  return math.type(value) == "integer" and value > 0 and value or nil
end

return query
