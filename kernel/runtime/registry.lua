-- What scripts have registered: tools, commands, agent types, settings and layers.
--
-- What is registered while scripts load belongs to that load, and a reload replaces it all at once.
-- What is registered later, such as a running front end's layers, stays until it is removed.

local errors = require("runtime.errors")
local tasks = require("runtime.tasks")

---@class runtime.Registration
---@field kind string a kind of definition, or "on OPERATION" for a layer
---@field name string
---@field value table
---@field number? integer its place among a load's registrations
---@field removed? boolean

---@class runtime.Index
---@field list table[]
---@field positions table<string, integer> in `list`, by name

---@class runtime.Registry
---@field by_kind table<string, runtime.Registration[]> oldest first
---@field count integer how many have been added
---@field indexes table<string, runtime.Index> by kind, built on demand

local KINDS = { tool = true, command = true, agent_type = true, setting = true, script = true }

local registry = {}

---@return runtime.Registry
function registry.new()
  return { by_kind = {}, count = 0, indexes = {} }
end

local active = registry.new()
---@type runtime.Registration[]
local late = {}
---How many entries have been removed since `late` was last swept.
local removals = 0

---@param entry runtime.Registration
---@return boolean
local function is_live(entry)
  return not entry.removed
end

---@param entries runtime.Registration[]
---@param keep fun(entry: runtime.Registration): boolean
---@return runtime.Registration[]
local function filter(entries, keep)
  local kept = {}
  for _, entry in ipairs(entries) do
    if keep(entry) then
      kept[#kept + 1] = entry
    end
  end
  return kept
end

---@param index runtime.Index
---@param entry runtime.Registration
local function insert(index, entry)
  -- A replacement takes the place of the original, so that the tool list keeps its order.
  local position = KINDS[entry.kind] and index.positions[entry.name] or #index.list + 1
  index.list[position] = entry.value
  index.positions[entry.name] = position
end

---@param kind string
---@return runtime.Index
local function lookup(kind)
  local loaded = tasks.context().registry or active
  if loaded.indexes[kind] then
    return loaded.indexes[kind]
  end
  local index = { list = {}, positions = {} }
  for _, entries in ipairs({ loaded.by_kind[kind] or {}, late }) do
    for _, entry in ipairs(entries) do
      if entry.kind == kind and not entry.removed then
        insert(index, entry)
      end
    end
  end
  loaded.indexes[kind] = index
  return index
end

---@param kind string
---@param loading? runtime.Registry
local function forget_index(kind, loading)
  active.indexes[kind] = nil
  if loading then
    loading.indexes[kind] = nil
  end
end

local Handle = {
  __close = function(handle)
    handle.remove()
  end,
}

---@param kind string
---@param name string
---@param value table
---@return moonlet.Handle
function registry.add(kind, name, value)
  local entry = { kind = kind, name = name, value = value }
  local loading = tasks.context().registry
  if loading then
    loading.count = loading.count + 1
    entry.number = loading.count
    loading.by_kind[kind] = loading.by_kind[kind] or {}
    table.insert(loading.by_kind[kind], entry)
  else
    table.insert(late, entry)
  end
  -- Each declaration of a setting looks for an earlier one, so that index is kept up and not built anew.
  if kind == "setting" and loading and loading.indexes[kind] then
    insert(loading.indexes[kind], entry)
  else
    forget_index(kind, loading)
  end
  local function remove()
    entry.removed, entry.value = true, {}
    -- Sweeping at every removal would take the square of the time for a server's thousands of tools.
    removals = removals + 1
    if removals > #late // 2 then
      late, removals = filter(late, is_live), 0
    end
    forget_index(kind, loading)
  end
  return setmetatable({ remove = remove }, Handle)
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
  local index = lookup(kind)
  return index.list[index.positions[name]]
end

---Forgets all but the first `count` entries: what a script registered before it failed.
---@param loading runtime.Registry
---@param count integer
function registry.roll_back(loading, count)
  for kind, entries in pairs(loading.by_kind) do
    loading.by_kind[kind] = filter(entries, function(entry)
      return entry.number <= count
    end)
  end
  loading.indexes = {}
end

---Whether a load has a definition of the same kind and name. Layers add up, so none replaces another.
---@param loaded runtime.Registry
---@param entry runtime.Registration
---@return boolean
local function replaces(loaded, entry)
  if not KINDS[entry.kind] then
    return false
  end
  for _, other in ipairs(loaded.by_kind[entry.kind] or {}) do
    if other.name == entry.name and not other.removed then
      return true
    end
  end
  return false
end

---@param loaded runtime.Registry
function registry.activate(loaded)
  late = filter(late, function(entry)
    return not replaces(loaded, entry)
  end)
  loaded.indexes = {}
  active = loaded
end

return registry
