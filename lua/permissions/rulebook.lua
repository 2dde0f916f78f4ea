-- The rules in force: those of the settings, and those that the user saved for this project.

local rule = require("permissions.rule")
local saved = require("permissions.saved")

local json = moonlet.json

local EFFECTS = { "deny", "ask", "allow" }

---@alias permissions.Rules table<permissions.Effect, permissions.Rule[]>

local rulebook = { EFFECTS = EFFECTS }

---A deny rule with a slip in its tool's name would silently deny nothing.
---@param made permissions.Rule
local function warn_if_misspelt(made)
  local name = made.tool
  local is_as_written = name == made.text:match("^[%w_-]+")
  if name and is_as_written and not (name:find("^mcp__") or moonlet.find("tool", name)) then
    require("std.once").warn(("the %s rule %s names no tool that is loaded"):format(made.effect, made.text))
  end
end

---Read anew for each call, as a script may change a setting.
---@return permissions.Rules
function rulebook.current()
  local rules = {}
  for _, effect in ipairs(EFFECTS) do
    local list = {}
    local function add(texts, source)
      for _, text in ipairs(texts or {}) do
        local made = assert(rule.parse(text, effect))
        made.source, list[#list + 1] = source, made
        if effect ~= "allow" then
          warn_if_misspelt(made)
        end
      end
    end
    add(moonlet.settings[effect], "--" .. effect)
    add((moonlet.settings.permissions or {})[effect], "permissions")
    add(effect == "allow" and saved.texts() or nil, "saved")
    rules[effect] = list
  end
  return rules
end

---The first rule of a kind that passes a test, such as `rule.matches_path`.
---@param list permissions.Rule[]
---@param kind? string nil for any
---@param test? fun(rule: permissions.Rule, subject: any): any
---@param subject? any
---@return permissions.Rule?
function rulebook.first(list, kind, test, subject)
  for _, candidate in ipairs(list) do
    if (not kind or candidate.kind == kind) and (not test or test(candidate, subject)) then
      return candidate
    end
  end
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
      local mode = require("std.mode")
      problem = not mode.named(value) and '"defaultMode" must be one of ' .. table.concat(mode.NAMES, ", ")
    elseif not json.check({ type = "array", items = { type = "string" } }, value) then
      problem = ('"%s" must be a list of strings'):format(key)
    elseif key ~= "additionalDirectories" then
      problem = select(2, rule.check_all(value, key))
    end
    if problem then
      return nil, problem
    end
  end
  return true
end

return rulebook
