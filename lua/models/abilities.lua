-- What a local server says that a model can do.

local query = require("models.query")

---Ollama reads a model's file to answer.
local SHOW_TIMEOUT = 10
local MAX_CANDIDATES = 20

local abilities = {}

---@param server models.Server
---@param name string
---@return table<string, true>? capabilities unless the server is not Ollama
local function shown(server, name)
  local listed = query.ask(server, "/api/show", { model = name }, SHOW_TIMEOUT).capabilities
  local set = {}
  for _, capability in ipairs(query.list(listed)) do
    set[capability] = true
  end
  return next(set) and set or nil
end

---The first model that has tools, or else the first that can chat.
---@param server models.Server
---@param listed { id: string }[]
---@return string?
function abilities.best(server, listed)
  local fallback
  for index = 1, math.min(#listed, MAX_CANDIDATES) do
    local name = listed[index].id
    local can = shown(server, name)
    if not can or can.tools then
      return not can and fallback or name
    end
    fallback = fallback or can.completion and name
  end
  return fallback
end

---@param server models.Server
---@param name string
---@return table fields of a model, with `lacks_tools`: "model", or what the chat template drops
function abilities.of(server, name)
  local can = shown(server, name)
  if not can then
    return { lacks_tools = require("models.servers").drops_tools(server) }
  end
  return {
    is_ollama = true,
    lacks_tools = not can.tools and "model" or nil,
    efforts = can.thinking and { "none", "low", "medium", "high", "max" } or {},
    images = can.vision == true,
  }
end

return abilities
