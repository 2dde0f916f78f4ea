-- The one rule: an operation is a base function, wrapped in the layers that scripts add.

local errors = require("runtime.errors")
local native = require("native")
local registry = require("runtime.registry")
local results = require("runtime.results")
local stages = require("lua.stages")
local tasks = require("runtime.tasks")

local OWN_OPERATION = { base = function() end }
local LAYER_OPTIONS = { order = "string|number|nil" }
---These only tell of something, so no layer can keep it from those further in.
local ALWAYS_PROCEEDS = { start = true, exit = true }

local operations = {}

---@type table<string, { complete?: function, base: function }>
local defined = {}

---@param name string
---@param returns? "result"|"outcome"|"verdict"|"value" what every layer owes
---@param base function
function operations.define(name, returns, base)
  defined[name] = { complete = results[returns], base = base }
end

---The operations that have been given a layer.
---@type table<string, true>
local layered = {}

---@param name string
local function check_name(name)
  if defined[name] then
    return
  end
  errors.expect(name, "string", "an operation's name")
  if not name:find(".", 1, true) then
    local suggestion = errors.suggestion(name, defined)
    errors.misuse('unknown operation "%s"%s (one of your own needs a dot in its name)', name, suggestion)
  end
end

---Any name with a dot may be a script's own operation, so one that is close to a bundled one is only pointed out.
---@param name string
local function warn_if_misspelt(name)
  local owner, event = name:match("^(.-)%.(.*)")
  for known in pairs(owner and not stages[name] and stages or {}) do
    local known_owner, known_event = known:match("^(.-)%.(.*)")
    local is_close = owner == known_owner and errors.suggestion(event, { known_event }) ~= ""
      or event == known_event and errors.suggestion(owner, { known_owner }) ~= ""
    if is_close then
      return warn(('%s: no feature runs "%s"; did you mean "%s"?'):format(errors.position(), name, known))
    end
  end
end

---@param operation string
---@param order string|number
---@return number
local function number_of(operation, order)
  if type(order) == "number" then
    return math.max(stages.any.innermost, math.min(order, stages.any.outermost))
  end
  local number = stages.any[order] or (stages[operation] or {})[order]
  if not number then
    local advice = errors.suggestion(order, stages[operation]) .. errors.suggestion(order, stages.any)
    errors.misuse(
      '"%s" has no stage "%s"%s',
      operation,
      order,
      advice ~= "" and advice or "; see /help layers"
    )
  end
  return number
end

---@param name string
---@param fn function
---@param options? { order?: string|number }
---@return moonlet.Handle
function operations.on(name, fn, options)
  check_name(name)
  warn_if_misspelt(name)
  errors.expect(fn, "function", "a layer")
  errors.expect_fields(options or {}, LAYER_OPTIONS, "on")
  local order = options and options.order or "normal"
  layered[name] = true
  return registry.add("on " .. name, name, { fn = fn, order = number_of(name, order), stage = order })
end

---@type table<table, table[]>
local sorted = setmetatable({}, { __mode = "k" })

---@param name string
---@return { fn: function, order: number, stage: string|number }[] innermost_first
local function layers_of(name)
  local layers = registry.layers(name)
  if not sorted[layers] then
    local list = {}
    for _, layer in ipairs(layers) do
      local position = #list + 1
      while position > 1 and list[position - 1].order > layer.order do
        position = position - 1
      end
      table.insert(list, position, layer)
    end
    sorted[layers] = list
  end
  return sorted[layers]
end

---@return moonlet.Layer[] layers by operation, and from the outermost in
function operations.list_layers()
  local names, list = {}, {}
  for name in pairs(layered) do
    table.insert(names, name)
  end
  table.sort(names)
  for _, name in ipairs(names) do
    local first = #list + 1
    for _, layer in ipairs(layers_of(name)) do
      table.insert(list, first, {
        operation = name,
        order = layer.order,
        stage = type(layer.stage) == "string" and layer.stage or nil,
        position = native.definition_of(layer.fn),
      })
    end
  end
  return list
end

---Holds a layer to its duty of returning something, and spells out the short forms.
---@param name string
---@param complete function
---@param fn function
---@param ... any what it returned
---@return any ...
local function settle(name, complete, fn, ...)
  local value, why = ...
  local problem = "returned nothing; did you forget `return proceed(event)`?"
  if value ~= nil or why ~= nil then
    if complete == results.value then
      return ...
    end
    local is_valid, whole = pcall(complete, value, why)
    if is_valid then
      return whole
    end
    problem = whole
  end
  errors.misuse('%s: the "%s" layer: %s', native.definition_of(fn), name, problem)
end

---@param name string
---@param event? table
---@param base? function what the innermost layer's `proceed` does, in place of the operation's own
---@return any ...
function operations.call(name, event, base)
  check_name(name)
  errors.expect(event, "table|nil", "an event")
  event = event or {}
  event.agent = event.agent or tasks.context().agent
  local operation, layers = defined[name] or OWN_OPERATION, layers_of(name)
  local complete = operation.complete

  local function enter(depth, passed)
    local fn, proceed, has_proceeded = base or operation.base, nil, depth == 0
    if depth > 0 then
      fn = layers[depth].fn
      function proceed(rewritten)
        has_proceeded = true
        if rewritten == passed or rewritten == nil then
          return enter(depth - 1, passed)
        end
        errors.expect(rewritten, "table", "the event given to proceed")
        rewritten.agent = rewritten.agent or passed.agent
        return enter(depth - 1, rewritten)
      end
    end
    if complete then
      return settle(name, complete, fn, fn(passed, proceed))
    elseif ALWAYS_PROCEEDS[name] then
      fn(passed, proceed)
      return has_proceeded or enter(depth - 1, passed)
    end
    return fn(passed, proceed)
  end
  return enter(#layers, event)
end

return operations
