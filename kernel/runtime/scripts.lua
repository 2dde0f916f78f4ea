-- Running the scripts of one load.

local Modules = require("runtime.modules")
local discovery = require("runtime.discovery")
local errors = require("runtime.errors")
local fs = require("runtime.fs")
local lineup = require("runtime.lineup")
local native = require("native")
local registry = require("runtime.registry")
local settings = require("runtime.settings")
local tasks = require("runtime.tasks")

local scripts = {}

---A script that fails leaves nothing registered.
---@param load runtime.Load
---@param place runtime.Place
---@return string? problem
local function run(load, place)
  local script, registered_before, started = place.script, load.registry.count, native.clock()
  local _, problem
  if not script.disabled then
    load.running = script
    _, problem = errors.try(function()
      local chunk, why = discovery.compile(script, place.globals)
      if chunk then
        chunk(script.name, script.path)
      end
      return why
    end)
    load.running, script.error, script.seconds = nil, problem, native.clock() - started
  end
  if problem then
    registry.roll_back(load.registry, registered_before)
  end
  local entry = place.entry or {}
  local declares_settings = entry.settings or not entry.is_left_out
  if problem or script.disabled and declares_settings then
    table.insert(load.skipped, script)
    load.skipped[#load.skipped + 1] = entry.settings and load.modules:find(entry.settings)
  end
  -- An embedded script has no file from which a reload could read it again.
  if script.origin ~= "embedded" then
    script.source = nil
  end
  registry.add("script", script.name, script)
  return problem
end

---@param load runtime.Load
---@param found moonlet.Script[]
---@return moonlet.Script[] to_run
---@return table<string, moonlet.Script> helpers
local function part_from_helpers(load, found)
  local to_run, helpers = {}, {}
  for _, script in ipairs(found) do
    if script.name:find("^lib/") then
      helpers[script.name] = script
      load.warnings[#load.warnings + 1] = script.error
    else
      table.insert(to_run, script)
    end
  end
  return to_run, helpers
end

---@return table<string, true>
local function feature_names()
  local names = {}
  for _, name in ipairs(fs.list("bundled:lua") or {}) do
    names[name:gsub("%.lua$", "")] = true
  end
  -- These are read from the bundle alone.
  names.old_names, names.stages, names.types = nil, nil, nil
  return names
end

---@param load runtime.Load
---@param copies moonlet.Script[] the files of the `features/` folders
---@return table<string, moonlet.Script> by their path there
local function index_copies(load, copies)
  local by_path, is_known = {}, copies[1] and feature_names() or {}
  for _, copy in ipairs(copies) do
    local path = copy.name:sub(#"features/" + 1)
    local feature = path:match("^[^/.]+")
    by_path[path] = copy
    load.warnings[#load.warnings + 1] = copy.error
    if path:find("%.lua$") and not is_known[feature] then
      local problem = "%s is not loaded: it replaces no feature, and scripts of your own belong in lua/%s"
      table.insert(load.warnings, problem:format(copy.path, errors.suggestion(feature, is_known)))
    end
  end
  return by_path
end

---@param load runtime.Load
---@param found runtime.Found[] the user's, the project's and the host's; a later file replaces an earlier one
function scripts.run_all(load, found)
  local own, copies = {}, {}
  for _, group in ipairs(found) do
    table.move(group.scripts, 1, #group.scripts, #own + 1, own)
    table.move(group.copies, 1, #group.copies, #copies + 1, copies)
  end
  local to_run, helpers = part_from_helpers(load, own)
  load.modules = Modules.new(index_copies(load, copies), helpers)
  local places = lineup.of_features(load.modules)
  lineup.add(places, to_run, load.modules.theirs)

  local is_used = load.used_patterns
  for _, untrusted in ipairs(load.skipped) do
    lineup.disable({ { script = untrusted, globals = {} } }, is_used)
  end
  lineup.disable(places, is_used)
  for _, place in ipairs(places) do
    load.failures[#load.failures + 1] = run(load, place)
  end
  for _, pattern in ipairs(settings.values.disable) do
    if not is_used[pattern] then
      local advice = errors.suggestion(pattern:match("^features/(.*)") or pattern, feature_names())
      advice = advice:gsub('"', '"features/', 1)
      table.insert(load.warnings, ('disable: "%s" matches no script%s'):format(pattern, advice))
    end
  end
end

---@param load runtime.Load
---@param script moonlet.Script
function scripts.run_one(load, script)
  load.failures[#load.failures + 1] = run(load, { script = script, globals = load.modules.theirs })
end

---Runs a further folder of scripts, with its own `lib/`, as a part of the script that is being loaded.
---@param options { folder: string, name: string, origin: string }
---@return true?, string?
function scripts.load_folder(options)
  errors.expect_fields(options, { folder = "string", name = "string", origin = "string" }, "load_scripts")
  local load = assert(tasks.context().load, "load_scripts works only while the scripts are being loaded")
  local folder = fs.resolve(options.folder)
  local places, globals = {}, load.modules:globals_with(folder .. "/lib/", options.origin)
  for position, script in ipairs(discovery.scan(folder, options.origin, { without = "lib" })) do
    script.name = options.name .. "/" .. script.name
    places[position] = { script = script, globals = globals }
  end
  lineup.disable(places, load.used_patterns)
  -- A pattern for the folder is no slip, though it has no script: a pack may bring only hooks.
  lineup.disable(
    { { script = { name = options.name, path = folder, origin = options.origin }, globals = globals } },
    load.used_patterns
  )
  for _, place in ipairs(places) do
    local problem = run(load, place)
    if problem then
      return nil, problem
    end
  end
  return true
end

---Whether a script that did not run may be the one that declares this key of a config file.
---@param load runtime.Load
---@param key string
---@param looks_misspelt boolean
---@return boolean
function scripts.may_declare(load, key, looks_misspelt)
  local word = key:gsub("%W", "%%%0")
  for _, script in ipairs(load.skipped) do
    local source = script.source or fs.read(script.path) or ""
    local is_mentioned = source:find("[\"']" .. word .. "[\"']")
      or source:find("%f[%w_]" .. word .. "%s*=%s*[\"']")
    -- Another's script may make up its names, or keep them in a helper.
    if is_mentioned or script.origin ~= "bundled" and not looks_misspelt then
      return true
    end
  end
  return false
end

return scripts
