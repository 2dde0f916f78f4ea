-- Which scripts run, and in what order: the features of the index, then the user's, the project's and the host's.

local native = require("native")
local settings = require("runtime.settings")

---A place in the load order.
---@class runtime.Place
---@field script moonlet.Script
---@field globals table
---@field entry? index.Entry if the place is a feature's

local lineup = {}

---@param modules runtime.Modules
---@return runtime.Place[]
function lineup.of_features(modules)
  local places = {}
  for position, entry in ipairs(modules.ours.require("index")) do
    local file = entry.is_left_out and entry.settings or entry[1]
    local feature = file:match("^[^/.]+")
    local main_copy = modules.copies[feature .. "/init.lua"] or modules.copies[feature .. ".lua"]
    local is_main = file == feature .. "/init.lua" or file == feature .. ".lua"
    local script = is_main and main_copy or modules:find(file)
    -- A copy of the whole feature holds every script of it that is to run.
    local is_dropped = main_copy and script.origin == "bundled"
    script.disabled = file ~= entry.settings and (is_dropped or entry.is_left_out) or nil
    places[position] = { script = script, globals = modules.ours, entry = entry }
  end
  return places
end

---The path below a `lua/` folder by which a place is replaced or disabled.
---@param place runtime.Place
---@return string?
local function name_of(place)
  if place.entry then
    return require("lua.old_names").old_script(place.entry[1])
  end
  return place.script.name
end

---A script with the name of an earlier place takes it.
---@param places runtime.Place[]
---@param scripts moonlet.Script[]
---@param globals table
function lineup.add(places, scripts, globals)
  local by_name = {}
  for _, place in ipairs(scripts[1] and places or {}) do
    local name = name_of(place)
    if name then
      by_name[name] = by_name[name] or {}
      table.insert(by_name[name], place)
    end
  end
  for _, script in ipairs(scripts) do
    local taken = by_name[script.name]
    for _, place in ipairs(taken or {}) do
      place.script.disabled = true
    end
    if taken then
      taken[1].script, taken[1].globals = script, globals
    else
      table.insert(places, { script = script, globals = globals })
      by_name[script.name] = { places[#places] }
    end
  end
end

---A pattern that matches the name of a place means just that. Any other is tried on the features' paths.
---@param places runtime.Place[]
---@param is_used table<string, true> gets the patterns that have matched
function lineup.disable(places, is_used)
  for _, pattern in ipairs(settings.values.disable) do
    local function disable_by(path_of)
      for _, place in ipairs(places) do
        local path = path_of(place)
        if path and native.glob(pattern .. "{,.lua,/**}", path) then
          place.script.disabled, is_used[pattern] = true, true
        end
      end
    end
    disable_by(name_of)
    if not (is_used[pattern] or require("lua.old_names").is_reserved(pattern)) then
      disable_by(function(place)
        return place.entry and (pattern:match("^features/") or "") .. place.entry[1]
      end)
    end
  end
end

return lineup
