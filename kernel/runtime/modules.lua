-- `require`. The features have one and the user's scripts another, so that their helpers can't displace ours.

local discovery = require("runtime.discovery")
local errors = require("runtime.errors")
local native = require("native")

---The modules of one load. Running tasks keep theirs across a reload.
---@class runtime.Modules
---@field copies table<string, moonlet.Script> the files in `features/` folders, by their path there
---@field ours table the globals of the features
---@field theirs table the globals of all other scripts
local Modules = {}
Modules.__index = Modules

---@param name string
---@return string
local function file_of(name)
  return name:gsub("%.", "/") .. ".lua"
end

---@param inherited table
---@param load_module fun(name: string): any
---@return table globals with a `require` that loads each module once
local function with_require(inherited, load_module)
  local globals, loaded = setmetatable({}, { __index = inherited }), {}
  function globals.require(name)
    if loaded[name] == nil then
      errors.expect(name, "string", "a module's name")
      local value = load_module(name)
      loaded[name] = loaded[name] or value
    end
    return loaded[name]
  end
  return globals
end

---As with Lua's own `require`, a module is given its name and its path.
---@param name string
---@param script moonlet.Script
---@param globals table
---@return any value nil if there is no such bundled module
local function run_module(name, script, globals)
  local chunk, problem = discovery.compile(script, globals)
  if not chunk then
    return problem and error(problem, 0)
  end
  local value = chunk(name, script.path)
  return value == nil or value
end

---@param name string
---@param helpers table<string, moonlet.Script>
local function complain_of_missing(name, helpers)
  local known = {}
  for _, file in ipairs(native.bundled_names("lua/std")) do
    table.insert(known, "std." .. file:gsub("%.lua$", ""))
  end
  for file in pairs(helpers) do
    table.insert(known, (file:match("^lib/(.*)%.lua$"):gsub("/", ".")))
  end
  errors.misuse(
    'no module "%s"; it would be lua/lib/%s%s',
    name,
    file_of(name),
    errors.suggestion(name, known)
  )
end

---@param copies table<string, moonlet.Script>
---@param helpers table<string, moonlet.Script> the files in `lua/lib/` folders, by their path below lua/
---@return runtime.Modules
function Modules.new(copies, helpers)
  local self = setmetatable({ copies = copies }, Modules)
  self.ours = with_require(_G, function(name)
    local file = file_of(name)
    local value = run_module(name, self:find(file), self.ours)
    if value == nil then
      return helpers["lib/" .. file] and self.theirs.require(name) or complain_of_missing(name, helpers)
    end
    return next(helpers) and require("lua.old_names").replacement(file, value, helpers, self.theirs.require)
      or value
  end)
  self.theirs = with_require(_G, function(name)
    local file = "lib/" .. file_of(name)
    if helpers[file] then
      return run_module(name, helpers[file], self.theirs)
    end
    local moved = require("lua.old_names").new_module(file)
    return errors.know(self.ours.require(moved and moved:gsub("%.lua$", ""):gsub("/", ".") or name))
  end)
  return self
end

---@param file string such as "undo/store.lua"
---@return moonlet.Script script the user's copy, or else the bundled one
function Modules:find(file)
  return self.copies[file]
    or { name = "features/" .. file, path = "bundled:lua/" .. file, origin = "bundled" }
end

---@param folder string
---@param origin string
---@return table globals for scripts that have a folder of helpers, which come before the user's
function Modules:globals_with(folder, origin)
  local globals
  globals = with_require(self.theirs, function(name)
    local helper = { name = name, path = folder .. file_of(name), origin = origin }
    return native.stat(helper.path) and run_module(name, helper, globals) or self.theirs.require(name)
  end)
  return globals
end

return Modules
