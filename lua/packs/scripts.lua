-- Running the scripts of installed packs: lua/**/*.lua in each, with its own lua/lib/ for `require`.

local compile = require("extending.source")

local MAX_DEPTH = 8

local pack_loader = { scripts = {} }

---@param folder string
---@param depth integer
---@param found string[]
---@return string[] found
local function find_scripts(folder, depth, found)
  if depth > MAX_DEPTH then
    return found
  end
  for _, name in ipairs(moonlet.fs.list(folder) or {}) do
    if name:find("^[^.].*%.lua$") then
      found[#found + 1] = folder .. "/" .. name
    elseif name:find("^[^.]") and (depth > 1 or name ~= "lib") then
      find_scripts(folder .. "/" .. name, depth + 1, found)
    end
  end
  return found
end

---@param root string a pack's lua/
---@return table
local function globals_for(root)
  local globals, loaded = {}, {}
  function globals.require(name)
    local path = ("%s/lib/%s.lua"):format(root, name:gsub("%.", "/"))
    if not (loaded[name] or moonlet.fs.stat(path)) then
      return require(name)
    end
    loaded[name] = loaded[name] or assert(compile(path, globals))(name) or true
    return loaded[name]
  end
  return globals
end

---@param name string such as packs/NAME/lua/tools/a.lua
---@return boolean
local function is_disabled(name)
  for _, pattern in ipairs(moonlet.settings.disable) do
    if moonlet.text.glob(pattern .. "{,.lua,/**}", name) then
      return true
    end
  end
  return false
end

---@param path string
---@param globals table
---@return string? problem
local function run(path, globals)
  local chunk, why = compile(path, globals)
  if not chunk then
    return why
  end
  -- A task's error comes with its position, also when it was raised inside the API.
  local task = moonlet.spawn(function()
    chunk()
  end)
  local _, problem = task:wait()
  return problem
end

---@param names string[]
function pack_loader.load(names)
  for _, name in ipairs(names) do
    local root = ("%s/packs/%s/lua"):format(moonlet.paths.config, name)
    local globals = globals_for(root)
    for _, path in ipairs(find_scripts(root, 1, {})) do
      local started = moonlet.now()
      local script = { origin = "pack", path = path }
      script.disabled = is_disabled(path:sub(#moonlet.paths.config + 2))
      if not script.disabled then
        script.error = run(path, globals)
      end
      script.seconds = moonlet.now() - started
      table.insert(pack_loader.scripts, script)
      if script.error then
        local advice = ("No pack is loaded; --disable packs/%s leaves this one out."):format(name)
        error(script.error .. "\n" .. advice, 0)
      end
    end
  end
end

return pack_loader
