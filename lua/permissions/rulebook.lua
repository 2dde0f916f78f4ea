-- The rules in force: those of the settings, those that the user saved for this project, and other features'.

local lists = require("std.lists")
local rule = require("permissions.rule")
local saved = require("permissions.saved")

local json = moonlet.json

local EFFECTS = { "deny", "ask", "allow" }

---@alias permissions.Rules table<permissions.Effect, permissions.Rule[]>

local rulebook = { EFFECTS = EFFECTS }

---@alias permissions.Source { name: string, folder?: string }

---What other features have added, in the order in which they did.
---@type { effect: permissions.Effect, rules: permissions.Rule[] }[]
local additions = {}

---A text that is no rule is left out.
---@param effect permissions.Effect
---@param texts string[]
---@param source permissions.Source
---@return moonlet.Handle
function rulebook.add(effect, texts, source)
  local addition = { effect = effect, rules = {} }
  for _, text in ipairs(texts) do
    local made = rule.parse(text, effect)
    if made then
      made.source, made.folder = source.name, source.folder
      table.insert(addition.rules, made)
    end
  end
  table.insert(additions, addition)
  -- The layers load the rules only if the setting has such a list.
  local permissions = moonlet.settings.permissions or {}
  permissions[effect] = permissions[effect] or addition.rules[1] and json.array()
  local function remove()
    additions = lists.without(additions, { addition })
  end
  return setmetatable({ remove = remove }, { __close = remove })
end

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
    for _, addition in ipairs(additions) do
      lists.extend(list, addition.effect == effect and addition.rules or nil)
    end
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
    if key:find("^[_/$]") then
      -- JSON has no comments, so people write them under keys such as "_comment".
      problem = nil
    elseif not json.check({ enum = keys }, key) then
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
