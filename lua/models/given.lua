-- The settings that choose a model, each with how strongly it was given.

local families = require("models.families")
local places = require("models.places")
local registry = require("models.registry")
local variables = require("models.variables")

local STRENGTHS = { user = 1, project = 2, file = 3, env = 4, flag = 5 }
local URL_VARIABLES = { "MOONLET_BASE_URL", "LLM_BASE_URL" }

local given = { STRENGTHS = STRENGTHS }

---@param name string of a setting
---@return string[]
local function variables_for(name)
  return { "MOONLET_" .. name:upper(), "LLM_" .. name:upper() }
end

---@param name string of a setting
---@return string? value unless it is only another agent's variable, which `last_resort.lua` weighs
local function configured(name)
  local value, source = moonlet.settings[name], moonlet.find("setting", name).source
  local is_last_resort = source and not STRENGTHS[source] and value == require("other_agents.api").model()
  return not is_last_resort and value or nil
end

---@param name string of a setting
---@return string? value unless only a project that is not trusted gives one
local function own_setting(name)
  local found = variables.find(variables_for(name), URL_VARIABLES)
  return configured(name) or found and not found.is_weak and found.value or nil
end

---@param name? string
---@return table? provider
---@return string? name without its prefix
function given.split_prefix(name)
  local prefix, rest = (name or ""):match("^([^/]+)/(.*)$")
  local provider = registry.provider(prefix)
  if not provider then
    return nil, name
  end
  return provider, rest ~= "" and rest or nil
end

---@param name string
---@return table? provider
function given.maker_of(name)
  local family = families.of(name)
  return registry.maker(name) or family and registry.provider(family.provider)
end

---Whether a project's value would displace a choice of the user's, which may have been made in another way.
---@param name string of a setting
---@param value string
---@return any
local function would_displace(name, value)
  if configured(name) or (name ~= "model" and name ~= "provider") then
    return configured(name)
  elseif own_setting("base_url") then
    return name == "provider"
  end
  local prefixed = name == "provider" and registry.provider(value)
    or name == "model" and given.split_prefix(value)
  local own = registry.provider(own_setting("provider")) or places.from_login() or places.from_variables(true)
  local theirs = prefixed or not own_setting("provider") and given.maker_of(value)
  local has_model = name == "model" and require("models.saved_login").read().model
  local own_model = name == "provider" and own_setting("model")
  own = own or own_model and (given.split_prefix(own_model) or given.maker_of(own_model)) or nil
  return has_model or own and theirs and own.name ~= theirs.name
end

---A setting and how strongly it was given. A .env file comes between the environment and the config files.
---That of a project that is not trusted counts only where the user has made no choice.
---@param name string
---@return string? value
---@return integer strength
---@return models.Variable? variable that gave the key, if a file did
function given.setting(name)
  local value, source = configured(name), moonlet.find("setting", name).source
  local strength = value and (STRENGTHS[source] or STRENGTHS.flag) or 0
  local names = strength < STRENGTHS.file and variables_for(name) or nil
  local url = names and name == "base_url" and variables.url(names)
  local found = names and name ~= "base_url" and variables.find(names, URL_VARIABLES)
  if url then
    return url, STRENGTHS.file
  elseif found and found.is_weak and would_displace(name, found.value) then
    require("std.once").warn(
      ("skipped %s, since you have your own; with --trust it counts"):format(found.origin)
    )
  elseif found then
    -- Whether a key is used is decided later.
    return name == "api_key" and found.value or variables.use(found), STRENGTHS.file, found
  end
  return variables.expanded(value, ('the setting "%s"'):format(name)), strength
end

return given
