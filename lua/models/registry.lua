-- The presets and the catalog, with the user's `providers` and `models` settings laid over them.

local catalog = require("models.catalog")
local presets = require("models.presets")

local OTHER_NAMES = {
  google = "gemini",
  zai = "glm",
  zhipu = "glm",
  dashscope = "qwen",
  kimi = "moonshot",
  azureopenai = "azure",
}

local registry = {}

---@param value any
---@return boolean
local function is_object(value)
  return type(value) == "table" and value[1] == nil and not getmetatable(value)
end

---A copy of the first table with each later one laid over it. Objects merge; lists and the rest replace.
---@param ... table?
---@return table
function registry.merge(...)
  local merged = {}
  for index = 1, select("#", ...) do
    for key, value in pairs(select(index, ...) or {}) do
      if is_object(value) then
        value = registry.merge(is_object(merged[key]) and merged[key] or nil, value)
      end
      merged[key] = value
    end
  end
  return merged
end

---Takes the name as people write it: "llama.cpp" and "LM-Studio" count.
---@param name? string
---@return table? provider with its own `name`
function registry.provider(name)
  if not name then
    return nil
  end
  local configured = moonlet.settings.providers
  if not (configured[name] or presets[name]) then
    name = name:lower():gsub("%W", "")
    name = OTHER_NAMES[name] or name
  end
  if not (configured[name] or presets[name]) then
    return nil
  end
  return registry.merge({ api = "chat" }, presets[name], configured[name], { name = name })
end

---The user's own providers first, then the presets by rank.
---@return table[]
function registry.providers()
  local list = {}
  for name in pairs(registry.merge(presets, moonlet.settings.providers)) do
    list[#list + 1] = registry.provider(name)
  end
  local function rank(provider)
    return provider.rank or (provider.is_local and math.huge or 0)
  end
  table.sort(list, function(a, b)
    return rank(a) < rank(b) or (rank(a) == rank(b) and a.name < b.name)
  end)
  return list
end

---Resellers put the maker's name in front, as in "openai/gpt-4o".
---@param name string
---@return table?
function registry.known(name)
  return catalog[name] or catalog[name:match("[^/]*$")]
end

---What the user says of a model, under "NAME" or "PROVIDER/NAME".
---@param name string
---@param provider? string
---@return table
function registry.configured(name, provider)
  local models = moonlet.settings.models
  return registry.merge(models[name], provider and models[provider .. "/" .. name])
end

---@param name string
---@return table? provider
function registry.maker(name)
  return registry.provider(registry.configured(name).provider or (catalog[name] or {}).provider)
end

---@param provider table
---@return string[]
function registry.models_of(provider)
  local found = { [provider.model or ""] = true }
  for name, entry in pairs(registry.merge(catalog, moonlet.settings.models)) do
    local prefix, rest = name:match("^([^/]+)/(.+)$")
    if entry.provider == provider.name then
      found[name] = true
    elseif not entry.provider and prefix == provider.name then
      found[rest] = true
    end
  end
  local names = {}
  for name in pairs(found) do
    if name ~= "" then
      table.insert(names, name)
    end
  end
  table.sort(names)
  return names
end

return registry
