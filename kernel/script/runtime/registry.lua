-- What scripts have registered: tools, commands, agent types, settings and layers.
--
-- What is registered while scripts load belongs to that load, and a reload replaces it all at once.
-- What is registered later, such as a running front end's layers, stays until it is removed.

local errors = require("runtime.errors")
local tasks = require("runtime.tasks")

---@class runtime.Registration
---@field kind string a kind of definition, or "layer"
---@field name string
---@field value table
---@field removed? boolean

---@class runtime.Registry
---@field entries runtime.Registration[] oldest first
---@field index? table<string, { list: table[], named: table<string, table> }> built on demand

local KINDS = { tool = true, command = true, agent_type = true, setting = true, script = true }

local registry = {}

---@return runtime.Registry
function registry.new()
  return { entries = {} }
end

local active = registry.new()
---@type runtime.Registration[]
local late = {}

---@param entries runtime.Registration[]
---@param keep fun(entry: runtime.Registration): boolean
---@return runtime.Registration[]
local function filter(entries, keep)
  local kept = {}
  for _, entry in ipairs(entries) do
    kept[#kept + 1] = keep(entry) and entry or nil
  end
  return kept
end

---@param kind string
---@return { list: table[], named: table<string, table> }
local function lookup(kind)
  local loaded = tasks.context().registry or active
  loaded.index = loaded.index or {}
  if loaded.index[kind] then
    return loaded.index[kind]
  end
  local list, named, positions = {}, {}, {}
  for _, entries in ipairs({ loaded.entries, late }) do
    for _, entry in ipairs(entries) do
      if entry.kind == kind and not entry.removed then
        -- A replacement takes the place of the original, so that the tool list keeps its order.
        local position = KINDS[kind] and positions[entry.name] or #list + 1
        list[position], named[entry.name], positions[entry.name] = entry.value, entry.value, position
      end
    end
  end
  loaded.index[kind] = { list = list, named = named }
  return loaded.index[kind]
end

---@param kind string
---@param name string
---@param value table
---@return moonlet.Handle
function registry.add(kind, name, value)
  local entry, loading = { kind = kind, name = name, value = value }, tasks.context().registry
  table.insert(loading and loading.entries or late, entry)
  local function changed()
    active.index = nil
    if loading then
      loading.index = nil
    end
  end
  local function remove()
    entry.removed = true
    late = filter(late, function(other)
      return other ~= entry
    end)
    changed()
  end
  changed()
  return setmetatable({ remove = remove }, { __close = remove })
end

---The layers on an operation, oldest first. The same table comes back until one is added or removed.
---@param operation string
---@return table[]
function registry.layers(operation)
  return lookup("on " .. operation).list
end

---@param kind string
local function check_kind(kind)
  if not KINDS[kind] then
    errors.misuse('there is no list of "%s"%s', kind, errors.suggestion(tostring(kind), KINDS))
  end
end

---@param kind string
---@return table[]
function registry.list(kind)
  check_kind(kind)
  local list = lookup(kind).list
  return table.move(list, 1, #list, 1, {})
end

---@param kind string
---@param name string
---@return table?
function registry.find(kind, name)
  check_kind(kind)
  return lookup(kind).named[name]
end

---Forgets all but the first `count` entries: what a script registered before it failed.
---@param loading runtime.Registry
---@param count integer
function registry.roll_back(loading, count)
  loading.entries, loading.index = table.move(loading.entries, 1, count, 1, {}), nil
end

---@param loaded runtime.Registry
function registry.activate(loaded)
  local defined = {}
  for _, entry in ipairs(loaded.entries) do
    defined[entry.kind .. " " .. entry.name] = KINDS[entry.kind]
  end
  late = filter(late, function(entry)
    return not defined[entry.kind .. " " .. entry.name]
  end)
  active, loaded.index = loaded, nil
end

return registry
