-- Loading settings and scripts into a new registry, at start-up and on a reload.

local ConfigFile = require("runtime.config_file")
local core_tools = require("runtime.core_tools")
local discovery = require("runtime.discovery")
local display = require("runtime.display")
local errors = require("runtime.errors")
local given_scripts = require("runtime.given_scripts")
local memory = require("memory")
local operations = require("runtime.operations")
local paths = require("runtime.paths")
local registry = require("runtime.registry")
local scripts = require("runtime.scripts")
local setting_state = require("runtime.setting_state")
local settings = require("runtime.settings")
local tasks = require("runtime.tasks")
local trust = require("runtime.trust")

local EXIT_TIMEOUT = 5

---How moonlet was started.
---@class runtime.Launch
---@field argv? string[]
---@field settings? table<string, any>
---@field scripts? moonlet.Script[]
---@field register? function adds the host's tools

---@class runtime.Load
---@field registry runtime.Registry
---@field words string[]
---@field problems string[] wrong usage or configuration
---@field failures string[] scripts that did not load
---@field warnings string[]
---@field modules? runtime.Modules
---@field skipped moonlet.Script[] those that did not run
---@field used_patterns table<string, true> those of `disable` that have matched a script
---@field given table<string, string> the source of each file of --script, by path
---@field task? runtime.Task the one that is loading
---@field running? moonlet.Script the one that is being run
---@field untrusted? moonlet.TrustClaim what was left out for want of trust

---@alias runtime.LoadOptions { dir?: string, trust?: boolean, is_agents?: boolean }

local loader = {}

---@type runtime.Launch
local launch
local is_project_loaded = false
local is_loading = true
---The files of --script, as they are in use.
---@type table<string, string>
local given_in_use = {}

operations.define("start", nil, function() end)
operations.define("exit", nil, function() end)

local function declare_kernel_settings()
  local declare = settings.declare
  declare({
    name = "max_turns",
    default = 200,
    minimum = 1,
    description = "Stop after this many model requests",
  })
  declare({
    name = "timeout",
    type = "number",
    minimum = 0.001,
    placeholder = "SECONDS",
    description = "Stop after this long",
  })
  declare({
    name = "disable",
    type = "list",
    placeholder = "SCRIPT",
    description = "Leave out features by name, or scripts by path or glob",
  })
  errors.wants_traceback = declare({
    name = "traceback",
    type = "boolean",
    description = "Show the calls that led to a script's error",
  })
  if declare({ name = "no_session", type = "boolean", description = "Store nothing" }) then
    paths.use_temporary_outputs()
  end
end

---@param files moonlet.Script[]
---@param keys string[]
---@return string
local function describe_skipped(files, keys)
  local names, parts = {}, {}
  for index, file in ipairs(files) do
    names[index] = file.path:sub(#paths.original_project() + 2)
  end
  table.sort(keys)
  if names[1] then
    table.insert(parts, ("scripts (%s)"):format(table.concat(names, ", ")))
  end
  if keys[1] then
    table.insert(parts, ("settings in .moonlet/config.json (%s)"):format(table.concat(keys, ", ")))
  end
  return table.concat(parts, " and ")
end

---These two settings decide which config files count, so no config file can set them.
---@param options runtime.LoadOptions
---@return true?, string?
local function enter_workspace(options)
  local not_from_files = { "flag", "env" }
  local dir =
    settings.declare({ name = "dir", short = "d", sources = not_from_files, description = "The workspace" })
  settings.declare({
    name = "trust",
    type = "boolean",
    sources = not_from_files,
    description = "Trust this project for this run",
  })
  -- A reload stays where it is, unless it is told to move.
  if paths.known.workspace then
    dir = nil
  end
  return paths.enter(options.dir or dir or ".")
end

---@param load runtime.Load
---@param state runtime.SettingState
---@param options runtime.LoadOptions
local function fill(load, state, options)
  local entered, why = enter_workspace(options)
  state.problems[#state.problems + 1] = why

  local found, project_files = {}, {}
  local claim
  if entered then
    local project_folder = paths.original_project() .. "/.moonlet"
    local user = ConfigFile.read(paths.known.config .. "/config.json")
    local project = ConfigFile.read(project_folder .. "/config.json")
    local in_project = discovery.find(project_folder, "project")
    project_files = { table.unpack(in_project.scripts) }
    table.move(in_project.copies, 1, #in_project.copies, #project_files + 1, project_files)
    claim = { name = "scripts", content = discovery.pin(project_files) .. project.text }
    if options.trust then
      trust.grant_for_now(claim.name, claim.content)
    end
    user.trusted, project.trusted = true, trust.is_granted(claim.name, claim.content)
    found = { discovery.find(paths.known.config, "user"), project.trusted and in_project or nil }
    if project.trusted then
      claim = nil
    else
      load.skipped = { table.unpack(project_files) }
    end
    state.files = { user, project }
    state.problems[#state.problems + 1] = user.problem or project.problem
  end
  table.insert(found, { scripts = launch.scripts or {}, copies = {} })

  declare_kernel_settings()
  core_tools.register()
  if launch.register then
    launch.register()
  end
  scripts.run_all(load, found)
  -- Leave to write a file is not leave to run it.
  given_scripts.run(load, options.is_agents and not options.trust and given_in_use or nil)

  local unknown_keys
  load.words, unknown_keys = settings.finish()
  if claim and (project_files[1] or state.skipped[1]) then
    claim.description = describe_skipped(project_files, state.skipped)
    load.untrusted = claim
  end
  for _, unknown in ipairs(unknown_keys) do
    local is_excused = scripts.may_declare(load, unknown.key, unknown.looks_misspelt)
    table.insert(is_excused and load.warnings or state.problems, unknown.message)
  end
end

---Runs `fn` in a task whose registrations go to the load's registry. Its error counts as a script's.
---@param load runtime.Load
---@param fn function
local function within(load, fn)
  load.task = tasks.spawn(fn, { context = { registry = load.registry, load = load } })
  local _, problem = load.task:wait()
  load.failures[#load.failures + 1] = problem
end

---@param options runtime.LoadOptions
---@return runtime.Load
local function load_once(options)
  local state = setting_state.begin(launch)
  local load = {
    registry = registry.new(),
    words = {},
    problems = state.problems,
    failures = {},
    warnings = {},
    skipped = {},
    used_patterns = {},
    given = {},
  }
  within(load, function()
    fill(load, state, options)
  end)
  return state.is_void and load_once(options) or load
end

---The question comes after a first load, because it takes a script to ask it.
---@param options runtime.LoadOptions
---@return runtime.Load
local function load_with_consent(options)
  local restore_settings = setting_state.checkpoint()
  local load = load_once(options)
  local is_trusted = false
  if load.untrusted and not (settings.values.help or settings.values.version) then
    within(load, function()
      is_trusted = trust.check(load.untrusted)
    end)
  end
  if is_trusted then
    restore_settings()
    return load_once({ is_agents = options.is_agents })
  elseif load.untrusted then
    local advice = "; pass --trust, or agree when moonlet asks in a terminal"
    local warning = "this project is not trusted: skipped its " .. load.untrusted.description .. advice
    table.insert(load.warnings, 1, warning)
  end
  return load
end

---@param load runtime.Load
---@param event table
local function start(load, event)
  within(load, function()
    operations.call("start", event)
  end)
end

---@param load runtime.Load
local function activate(load)
  registry.activate(load.registry)
  is_project_loaded, given_in_use = not load.untrusted, load.given
  for _, warning in ipairs(load.warnings) do
    display.warn(warning)
  end
end

---@param how runtime.Launch
---@return runtime.Load
function loader.boot(how)
  launch = how
  local load = load_with_consent({})
  activate(load)
  if not load.problems[1] then
    start(load, { reason = "launch" })
  end
  is_loading = false
  if not memory.is_capped then
    -- From here on nearly all garbage dies young. Begun while the heap grows, this mode would first let it double.
    collectgarbage("incremental", 200)
    collectgarbage("generational")
  end
  return load
end

---@param reason "exit"|"reload"
function loader.run_exit_layers(reason)
  local task <close> = tasks.spawn(function()
    operations.call("exit", { reason = reason })
  end, { detached = true })
  local _, problem = task:wait(EXIT_TIMEOUT)
  if problem == "timeout" then
    display.warn(('gave up on an "exit" layer after %d s'):format(EXIT_TIMEOUT))
  elseif problem then
    display.warn(problem)
  end
end

---Swaps the scripts in only if they all load.
---@param options? runtime.LoadOptions
---@return true?, string?
function loader.reload(options)
  options = options or {}
  errors.expect_fields(options, { dir = "string|nil", trust = "boolean|nil" }, "reload")
  if is_loading then
    return nil, "the scripts are being loaded already"
  end
  local workspace, project = paths.known.workspace, paths.original_project()
  local is_swapped = false
  local restore_settings = setting_state.checkpoint()
  is_loading = true
  local _ <close> = tasks.defer(function()
    is_loading = false
    if not is_swapped then
      restore_settings()
      paths.enter(workspace)
    end
  end)

  local is_agents = tasks.context().tool ~= nil
  local load = load_with_consent({ dir = options.dir, trust = options.trust, is_agents = is_agents })
  if load.untrusted and is_project_loaded and paths.original_project() == project then
    return nil, ("the project's %s changed, and that is not trusted yet"):format(load.untrusted.description)
  elseif not (load.problems[1] or load.failures[1]) then
    start(load, { reason = "reload" })
  end
  local problem = load.problems[1] or load.failures[1]
  if problem then
    return nil, problem
  end
  loader.run_exit_layers("reload")
  activate(load)
  is_swapped = true
  return true
end

return loader
