-- Putting other agents' settings in force: their guards at once, and their powers once the user has agreed.

local glyphs = require("front.glyphs")
local lists = require("std.lists")
local once = require("std.once")
local permissions = require("permissions.api")

local settings = moonlet.settings

local MAX_SHOWN = 8
local MAX_SHOWN_BYTES = 120
local HOW_TO_AGREE = "agree when moonlet asks in a terminal, or set import_settings to all"

---@param file imported_settings.File
---@return string[] powers in words
local function powers_of(file)
  local powers = { file.disables_hooks and file.folder and "switch the project's hooks off" or nil }
  for _, hook in ipairs(file.hooks) do
    table.insert(powers, require("hooks.api").describe(hook))
  end
  for _, folder in ipairs(file.folders) do
    table.insert(powers, "add " .. folder)
  end
  for _, rule in ipairs(file.allow) do
    table.insert(powers, "allow " .. rule)
  end
  return powers
end

---@param texts string[]
---@return string
local function in_short(texts)
  local shown = {}
  for index = 1, math.min(#texts, MAX_SHOWN) do
    local text = texts[index]:gsub("%s+", " ")
    shown[index] = #text > MAX_SHOWN_BYTES and moonlet.text.clip(text, MAX_SHOWN_BYTES) .. glyphs.own("…")
      or text
  end
  shown[#shown + 1] = texts[MAX_SHOWN + 1]
    and ("and %d more, which /config permissions lists"):format(#texts - MAX_SHOWN)
  return table.concat(shown, "; ")
end

---The answer is kept as the setting, where the user can change it.
---@param file imported_settings.File the user's
---@return string? choice nil if there is nobody to ask
local function ask_for_consent(file)
  local question =
    "%s has settings for Claude Code that run code or spare you questions (%s). Use them in moonlet too?"
  local answer = moonlet.call(
    "ask",
    { kind = "confirm", question = question:format(file.name, in_short(powers_of(file))) }
  )
  if answer.is_error then
    warn(("the allow rules and hooks of %s do not count yet; %s"):format(file.name, HOW_TO_AGREE))
    return nil
  end
  local choice, path = answer.text == "yes" and "all" or "project", moonlet.paths.config .. "/config.json"
  local is_saved, why = require("front.config_edit").set(path, { "import_settings" }, choice)
  print(
    is_saved and "/config import_settings ask has moonlet ask again at its next start."
      or "That holds until moonlet ends: " .. why
  )
  return choice
end

---@param file imported_settings.File the user's
---@return boolean
local function has_consent(file)
  if settings.import_settings ~= "ask" then
    return settings.import_settings == "all"
  end
  moonlet.store.import_answer = moonlet.store.import_answer or ask_for_consent(file) or "none"
  return moonlet.store.import_answer == "all"
end

---Each file is trusted by itself, since Claude Code keeps adding to one of them.
---@param file imported_settings.File a project's
---@param is_new boolean it was not there at first, so --trust does not cover it
---@return boolean
local function is_trusted(file, is_new)
  local claim = { name = "imported " .. file.path, content = "" }
  if is_new then
    moonlet.trust(claim)
  end
  claim.content = file.powers
  claim.description = ("allow rules or hooks in %s (%s)"):format(file.name, in_short(powers_of(file)))
  return once.trust(claim, ("the allow rules and hooks in %s are skipped"):format(file.name))
end

---@param file imported_settings.File
---@param is_new boolean
---@return string? obstacle why its powers do not count
local function obstacle_to(file, is_new)
  if not powers_of(file)[1] then
    return nil
  elseif file.folder then
    return not is_trusted(file, is_new) and "not trusted" or nil
  end
  return not has_consent(file) and "not agreed to" or nil
end

---@param file imported_settings.File
local function empower(file)
  permissions.add_rules("allow", file.allow, file)
  if file.folders[1] and settings.permissions then
    settings.permissions.additionalDirectories =
      lists.extend(settings.permissions.additionalDirectories or moonlet.json.array(), file.folders)
  end
  require("hooks.api").install(file.has_hooks_off and {} or file.hooks)
end

---@param file imported_settings.File
---@param obstacle? string why its powers do not count
local function tell(file, obstacle)
  local odd = lists.extend(lists.extend({}, file.odd_guards), not obstacle and file.odd_powers or nil)
  if odd[1] then
    once.warn(("%s: %s"):format(file.name, in_short(odd)))
  end
  local lines = require("imported_settings.api").lines
  table.insert(lines, file.name)
  for _, effect in ipairs({ "deny", "ask" }) do
    for _, rule in ipairs(file[effect]) do
      table.insert(lines, ("  %s %s"):format(effect, rule))
    end
  end
  for _, power in ipairs(powers_of(file)) do
    table.insert(lines, ("  %s%s"):format(power, obstacle and (" (off: %s)"):format(obstacle) or ""))
  end
  for _, text in ipairs(lists.extend(lists.extend({}, file.odd_guards), file.odd_powers)) do
    table.insert(lines, "  " .. text)
  end
  lines[#lines + 1] = file.has_hooks_off and file.hooks[1] and "  its hooks are off, by disableAllHooks"
    or nil
  lines[#lines + 1] = file.unused[1] and "  not imported: " .. table.concat(file.unused, ", ")
end

---@param files imported_settings.File[]
---@param is_new boolean
local function add_powers(files, is_new)
  local obstacles = {}
  for _, file in ipairs(files) do
    obstacles[file] = obstacle_to(file, is_new)
    for _, other in ipairs(file.disables_hooks and not (file.folder and obstacles[file]) and files or {}) do
      -- A project may switch off its own hooks, but not the user's.
      other.has_hooks_off = other.has_hooks_off or other.folder ~= nil or file.folder == nil
    end
  end
  for _, file in ipairs(files) do
    if not obstacles[file] then
      empower(file)
    end
    tell(file, obstacles[file])
  end
end

---@param places project.SettingsFile[]
---@param is_reload boolean this project has been loaded before
return function(places, is_reload)
  local files = {}
  for index, place in ipairs(places) do
    local file = require("imported_settings.file")(place)
    permissions.add_rules("deny", file.deny, file)
    permissions.add_rules("ask", file.ask, file)
    files[index] = file
  end
  -- It takes a script to ask a question, so that waits until all have loaded.
  moonlet.on("start", function(event, proceed)
    if not (settings.help or settings.version) then
      add_powers(files, is_reload and event.reason == "reload")
    end
    return proceed(event)
  end)
end
