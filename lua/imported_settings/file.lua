-- Reading one settings file of another agent.

local lists = require("std.lists")
local read_rules = require("imported_settings.rules")

local json = moonlet.json

local USED = lists.set("permissions hooks allow additionalDirectories disableAllHooks ignorePatterns")
---The keys that hold guards, in lower case.
local GUARDS = { deny = "deny", ask = "ask", disallowedtools = "deny" }

---@class imported_settings.File: project.SettingsFile
---@field name string as it is shown
---@field deny string[]
---@field ask string[]
---@field allow string[]
---@field folders string[] that count as part of the workspace
---@field hooks hooks.Hook[]
---@field disables_hooks boolean
---@field has_hooks_off? boolean
---@field powers string the text of all that loosens a rule or runs code
---@field odd_guards string[]
---@field odd_powers string[]
---@field unused string[] keys

---@param value any
---@return string[]
local function texts_in(value)
  return lists.filter(type(value) == "table" and value or { value }, function(item)
    return type(item) == "string" and item ~= ""
  end)
end

---@param object table
---@param prefix string
---@param unused string[]
local function add_unused(object, prefix, unused)
  for key in pairs(object) do
    unused[#unused + 1] = not (USED[key] or GUARDS[key:lower()] or key:find("^[_/$]")) and prefix .. key
      or nil
  end
end

---A file that can't be read may have guards in it all the same.
---@param path string
---@return boolean
local function may_guard(path)
  local is_file = (moonlet.fs.stat(path) or {}).kind == "file"
  local text, is_cut = require("std.text_file").read(is_file and path or "")
  if not text or is_cut then
    return is_file
  end
  return (
    text:find("deny%W*:%s*%[?%s*[^%s%][]")
    or text:find("%f[%a]ask%W*:%s*%[?%s*[^%s%][]")
    or text:find("PreToolUse")
  ) ~= nil
end

---People also write these lists one level too high, and in capitals.
---@param file imported_settings.File
---@param object table
local function read_guards(file, object)
  local keys = {}
  for key in pairs(object) do
    table.insert(keys, key)
  end
  table.sort(keys)
  for _, key in ipairs(keys) do
    local effect, value = GUARDS[key:lower()], object[key]
    if effect then
      local rules, asks, odd = read_rules(value, effect, file)
      lists.extend(file[effect], rules)
      lists.extend(file.ask, asks)
      lists.extend(file.odd_guards, odd)
    elseif key:lower() == "permissions" and json.check({ type = "object" }, value) then
      read_guards(file, value)
    end
    for _, pattern in ipairs(key == "ignorePatterns" and texts_in(value) or {}) do
      table.insert(file.deny, ("Read(%s)"):format(pattern))
    end
  end
end

---@param file imported_settings.File
---@param values table
---@param permissions table
local function read_powers(file, values, permissions)
  local rules, _, odd = read_rules(permissions.allow, "allow", file)
  file.allow, file.odd_powers, file.folders = rules, odd, texts_in(permissions.additionalDirectories)
  for index, folder in ipairs(file.folder and file.folders or {}) do
    file.folders[index] = folder:find("^[/~]") and folder or file.folder .. "/" .. folder
  end
  if values.hooks and not json.check({ enum = { json.null, json.array() } }, values.hooks) then
    local found = require("hooks.api").read(values.hooks, { name = file.name, folder = file.folder })
    file.hooks = found.hooks
    lists.extend(file.odd_powers, found.skipped)
  end
  file.disables_hooks = values.disableAllHooks == true
  file.powers = json.encode({ file.allow, file.folders, values.hooks or false, file.disables_hooks })
end

---@param place project.SettingsFile
---@return imported_settings.File
return function(place)
  local file = {
    path = place.path,
    folder = place.folder,
    deny = {},
    ask = {},
    hooks = {},
    odd_guards = {},
    unused = {},
  }
  file.name = place.folder and require("project.api").places.shown(place.path) or "~/.claude/settings.json"
  local values, why = require("front.json_file")(place.path)
  local permissions = values and values.permissions
  if permissions == nil or permissions == json.null then
    permissions = {}
  elseif not json.check({ type = "object" }, permissions) then
    why, permissions = place.path .. ': its "permissions" must be an object', {}
  end
  if why then
    file.ask[1] = may_guard(place.path) and "*" or nil
    local outcome = file.ask[1] and "every call asks until that is mended" or "it is skipped"
    file.odd_guards[1] = ("%s, so %s"):format(why:sub(#place.path + 3), outcome)
  end
  values = values or {}
  read_guards(file, values)
  read_powers(file, values, permissions)
  add_unused(values, "", file.unused)
  add_unused(permissions, "permissions.", file.unused)
  table.sort(file.unused)
  return file
end
