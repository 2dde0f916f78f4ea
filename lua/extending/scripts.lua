-- /scripts: what loaded, and copies of bundled scripts.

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

---@return string
local function list()
  local all = moonlet.list("script")
  -- The packs' time is part of that of the script which loads them.
  local total = 0
  for _, script in ipairs(all) do
    total = total + (script.seconds or 0)
  end
  for _, script in ipairs(require("packs.scripts").scripts) do
    table.insert(all, script)
  end
  local lines = {}
  for _, script in ipairs(all) do
    local name = script.origin == "bundled" and script.name or script.path or script.name
    table.insert(lines, ("%9s  %-8s %s"):format(state_of(script), script.origin, name))
    if script.error then
      table.insert(lines, (" "):rep(11) .. script.error)
    end
  end
  lines[#lines + 1] = ("%d scripts in %.1f ms. /scripts copy NAME gives you a bundled one to edit."):format(
    #all,
    total * 1000
  )
  return table.concat(lines, "\n")
end

---@param name string a path below lua/, or the end of a script's
---@return string? script
---@return string? why
local function find_bundled(name)
  local wanted = name:gsub("%.lua$", "") .. ".lua"
  local bundled = assert(moonlet.fs.walk("bundled:lua"))
  local found = {}
  for _, script in ipairs(bundled) do
    if script == wanted then
      return script
    elseif not script:find("^lib/") and script:sub(-#wanted - 1) == "/" .. wanted then
      table.insert(found, script)
    end
  end
  if #found == 1 then
    return found[1]
  end
  local problem = ('no bundled script is named "%s"'):format(name)
  if found[1] then
    return nil, problem .. "; it could be " .. table.concat(found, " or ")
  end
  return nil, problem .. moonlet.text.suggest(wanted, bundled)
end

---@param name string
---@param folder string
---@return moonlet.Result|string|nil, string?
local function copy(name, folder)
  local script, problem = find_bundled(name)
  if not script then
    return { text = problem, is_error = true, kind = "usage" }
  end
  local path = folder .. "/lua/" .. script
  if moonlet.fs.stat(path) then
    return nil, path .. " exists already"
  end
  local source = assert(moonlet.fs.read("bundled:lua/" .. script))
  local lines = { "Wrote " .. path, "After /reload it replaces the bundled one. Delete it to go back." }
  local is_named = {}
  for module in source:gmatch('require%("([%w_.]+)"%)') do
    if not is_named[module] then
      is_named[module] = true
      table.insert(lines, ("It uses lib/%s.lua, which can be copied too."):format(module:gsub("%.", "/")))
    end
  end
  local written, why = moonlet.fs.write(path, source)
  return written and table.concat(lines, "\n"), why
end

---@return string[]
function scripts.complete()
  local words = {}
  for index, name in ipairs(moonlet.fs.walk("bundled:lua") or {}) do
    words[index] = "copy " .. name
  end
  return words
end

---@param text string
---@return moonlet.Result|string|nil, string?
function scripts.run(text)
  local name, place = text:match("^copy%s+(%S+)%s*(%S*)$")
  if text == "" then
    return list()
  elseif place == "" or place == "project" then
    return copy(name, place == "" and moonlet.paths.config or moonlet.paths.project .. "/.moonlet")
  end
end

return scripts
