-- The rules in force: those of the settings, and those that the user saved for this project.

local rule = require("safety.rule")

local fs, json = moonlet.fs, moonlet.json

local FORMAT_VERSION = 1
local EFFECTS = { "deny", "ask", "allow" }

---@alias safety.Rules table<safety.Effect, safety.Rule[]>

local rulebook = { EFFECTS = EFFECTS }

---Not in the project, where a command or a commit could add to them.
---@return string
local function saved_path()
  return ("%s/rules/%s.json"):format(moonlet.paths.state, moonlet.hash(moonlet.paths.project):sub(1, 16))
end

---@return string[]? texts
---@return string? why
local function read_saved()
  local path = saved_path()
  local saved = fs.stat(path) and (json.decode(fs.read(path) or "") or false)
  if saved == nil then
    return {}
  elseif
    type(saved) ~= "table"
    or saved.version ~= FORMAT_VERSION
    or not json.check({ type = "array", items = { type = "string" } }, saved.allow or false)
    or not rulebook.check(saved.allow, "allow")
  then
    return nil,
      path .. " is damaged or from a newer moonlet, so no saved rule counts; delete it to start afresh"
  end
  return saved.allow
end

---@type string[]?
local saved_texts

---@param text string
---@param is_kept boolean false forgets it
---@return true?, string?
function rulebook.save(text, is_kept)
  local texts, why = read_saved()
  why = why or select(2, rule.parse(text, "allow"))
  if why or not texts then
    return nil, why
  end
  local kept = json.array()
  for _, other in ipairs(texts) do
    kept[#kept + 1] = other ~= text and other or nil
  end
  if not is_kept and #kept == #texts then
    return nil, ("%s is not a saved rule; /permissions lists them"):format(text)
  end
  kept[#kept + 1], saved_texts = is_kept and text or nil, nil
  local saved = { version = FORMAT_VERSION, project = moonlet.paths.project, allow = kept }
  return fs.write(saved_path(), json.encode(saved, { pretty = true }) .. "\n", { private = true })
end

---@type table<string, true>
local warned = {}

---A deny rule with a slip in its tool's name would silently deny nothing.
---@param made safety.Rule
local function warn_if_misspelt(made)
  local name = made.effect ~= "allow" and not warned[made.text] and made.tool
  if
    name
    and name == made.text:match("^[%w_-]+")
    and not (name:find("^mcp__") or moonlet.find("tool", name))
  then
    warned[made.text] = true
    warn(("the %s rule %s names no tool that is loaded"):format(made.effect, made.text))
  end
end

---Read anew for each call, as a script may change a setting.
---@return safety.Rules
function rulebook.current()
  if not saved_texts then
    local texts, why = read_saved()
    saved_texts = texts or warn(why) or {}
  end
  local rules = {}
  for _, effect in ipairs(EFFECTS) do
    local list = {}
    local function add(texts, source)
      for _, text in ipairs(texts or {}) do
        local made = assert(rule.parse(text, effect))
        made.source, list[#list + 1] = source, made
        warn_if_misspelt(made)
      end
    end
    add(moonlet.settings[effect], "--" .. effect)
    add((moonlet.settings.permissions or {})[effect], "permissions")
    add(effect == "allow" and saved_texts or nil, "saved")
    rules[effect] = list
  end
  return rules
end

---The first rule of a kind that passes a test, such as `rule.matches_path`.
---@param list safety.Rule[]
---@param kind? string nil for any
---@param test? fun(rule: safety.Rule, subject: any): any
---@param subject? any
---@return safety.Rule?
function rulebook.first(list, kind, test, subject)
  for _, candidate in ipairs(list) do
    if (not kind or candidate.kind == kind) and (not test or test(candidate, subject)) then
      return candidate
    end
  end
end

---For the `check` of a list of rules.
---@param texts any
---@param effect safety.Effect
---@return true?, string?
function rulebook.check(texts, effect)
  for _, text in ipairs(texts) do
    local made, why = rule.parse(text, effect)
    if not made then
      return nil, why
    end
  end
  return true
end

---For the `check` of `permissions`.
---@param permissions table
---@return true?, string?
function rulebook.check_permissions(permissions)
  local keys = { "allow", "ask", "deny", "defaultMode", "additionalDirectories" }
  for key, value in pairs(permissions) do
    local problem
    if not json.check({ enum = keys }, key) then
      problem = ('unknown key "%s"%s'):format(key, moonlet.text.suggest(key, keys))
    elseif key == "defaultMode" then
      local mode = require("mode")
      problem = not mode.named(value) and '"defaultMode" must be one of ' .. table.concat(mode.NAMES, ", ")
    elseif not json.check({ type = "array", items = { type = "string" } }, value) then
      problem = ('"%s" must be a list of strings'):format(key)
    elseif key ~= "additionalDirectories" then
      problem = select(2, rulebook.check(value, key))
    end
    if problem then
      return nil, problem
    end
  end
  return true
end

return rulebook
