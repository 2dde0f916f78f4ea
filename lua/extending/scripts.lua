-- /scripts: what has loaded, and which layers wrap each operation.

local copy = require("extending.copy")

local scripts = {}

---@param script moonlet.Script
---@return string
local function state_of(script)
  if script.disabled then
    return "off"
  elseif script.error then
    return "failed"
  end
  return ("%.2f ms"):format(script.seconds * 1000)
end

---@param path string
---@return string
local function shown(path)
  return (path:gsub("^bundled:lua/", ""))
end

---@return string
local function list()
  local all, lines, total = moonlet.list("script"), {}, 0
  for _, script in ipairs(all) do
    table.insert(lines, ("%9s  %-8s %s"):format(state_of(script), script.origin, shown(script.path)))
    lines[#lines + 1] = script.error and (" "):rep(11) .. script.error
    -- The packs' time is part of that of the script which loads them.
    total = total + (script.origin ~= "pack" and script.seconds or 0)
  end
  local advice = "/scripts copy FEATURE gives you a bundled one to edit."
  table.insert(lines, ("%d scripts in %.1f ms. %s"):format(#all, total * 1000, advice))
  return table.concat(lines, "\n")
end

---@return string[] operations those that have layers
local function operations()
  local names = {}
  for _, layer in ipairs(moonlet.list("layer")) do
    names[#names + 1] = layer.operation ~= names[#names] and layer.operation or nil
  end
  return names
end

---@param wanted string an operation, or "" for all
---@return string|moonlet.Result
local function list_layers(wanted)
  local lines, operation = {}, nil
  for _, layer in ipairs(moonlet.list("layer")) do
    if wanted == "" or layer.operation == wanted then
      lines[#lines + 1] = layer.operation ~= operation and layer.operation or nil
      operation = layer.operation
      local stage = layer.stage or ("%g"):format(layer.order)
      table.insert(lines, ("  %-18s %s"):format(stage, shown(layer.position)))
    end
  end
  if not lines[1] then
    local suggestion = moonlet.text.suggest(wanted, operations())
    local way_out = suggestion ~= "" and suggestion or "; /scripts layers lists all"
    return { text = ('no layer wraps "%s"%s'):format(wanted, way_out), is_error = true, kind = "usage" }
  end
  table.insert(lines, "The first layer is the outermost: it gets the event first, and the result last.")
  return table.concat(lines, "\n")
end

---@return string[]
function scripts.complete()
  local words = { "layers" }
  for verb, names in pairs({ layers = operations(), copy = copy.features() }) do
    for _, name in ipairs(names) do
      table.insert(words, verb .. " " .. name)
    end
  end
  table.sort(words)
  return words
end

---@param text string
---@return string|moonlet.Result|nil, string?
function scripts.run(text)
  local verb, name, place = text:match("^(%S*)%s*(%S*)%s*(.*)$")
  if verb == "" then
    return list()
  elseif verb == "layers" and place == "" then
    return list_layers(name)
  elseif verb == "copy" and name ~= "" and (place == "" or place == "project") then
    return copy.run(name, place == "" and moonlet.paths.config or require("project.api").settings_folder())
  end
end

return scripts
