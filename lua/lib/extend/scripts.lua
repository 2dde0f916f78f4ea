-- /scripts: what loaded, and copies of bundled scripts.

local scripts = {}

---@return string
local function list()
  local all, lines, total = moonlet.list("script"), {}, 0
  for _, script in ipairs(all) do
    total = total + (script.seconds or 0)
  end
  local packed = require("extend.pack_loader").scripts
  for _, script in ipairs(table.move(packed, 1, #packed, #all + 1, all)) do
    local state = script.disabled and "off"
      or script.error and "failed"
      or ("%.2f ms"):format(script.seconds * 1000)
    local name = script.origin == "bundled" and script.name or script.path or script.name
    lines[#lines + 1] = ("%9s  %-8s %s"):format(state, script.origin, name)
    lines[#lines + 1] = script.error and (" "):rep(11) .. script.error
  end
  lines[#lines + 1] = ("%d scripts in %.1f ms. /scripts copy NAME gives you a bundled one to edit."):format(
    #all,
    total * 1000
  )
  return table.concat(lines, "\n")
end

---@param name string a path below lua/, or its end
---@param folder string
---@return moonlet.Result|string|nil, string?
local function copy(name, folder)
  local wanted, bundled, found = name:gsub("%.lua$", "") .. ".lua", assert(moonlet.fs.walk("bundled:lua")), {}
  for _, script in ipairs(bundled) do
    if script == wanted then
      found = { script }
      break
    end
    found[#found + 1] = not script:find("^lib/") and script:sub(-#wanted - 1) == "/" .. wanted and script
      or nil
  end
  if #found ~= 1 then
    local advice = found[1] and "; it could be " .. table.concat(found, " or ")
      or moonlet.text.suggest(wanted, bundled)
    return {
      text = ('no bundled script is named "%s"%s'):format(name, advice),
      is_error = true,
      kind = "usage",
    }
  end
  local path = folder .. "/lua/" .. found[1]
  if moonlet.fs.stat(path) then
    return nil, path .. " exists already"
  end
  local source = assert(moonlet.fs.read("bundled:lua/" .. found[1]))
  local lines = { "Wrote " .. path, "After /reload it replaces the bundled one. Delete it to go back." }
  for module in source:gmatch('require%("([%w_.]+)"%)') do
    local line = ("It uses lib/%s.lua, which can be copied too."):format(module:gsub("%.", "/"))
    lines[#lines + 1] = not table.concat(lines):find(line, 1, true) and line or nil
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
