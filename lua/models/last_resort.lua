-- The model that another agent's variable names. It may be left over from that agent, so it gives way to all of
-- moonlet's own sources, and never takes the user away from a server that they have chosen.

local given = require("models.given")
local keys = require("models.keys")
local places = require("models.places")
local seller = require("models.seller")
local variables = require("models.variables")

---@param found models.Route
---@return any
local function has_own_model(found)
  local variable = variables.find(found.model_variables, found.url_variables)
  return variable and not variable.is_weak
    or (moonlet.settings.providers[found.name or ""] or {}).model
    or require("models.saved_login").read().model
end

---@param found models.Route
---@param name string of another provider's model
---@return any
local function may_have(found, name)
  if found.is_local then
    return require("models.query").entry(found.listed or require("models.servers").list(found), "id", name)
  end
  return found.resells or found.is_redirected or not found.rank
end

---@param found models.Route where requests would go without the variable
---@param is_chosen boolean by a setting, and not for its key or because it runs
---@return models.Route
---@return string? model
return function(found, is_chosen)
  local named = moonlet.settings.model
  if has_own_model(found) then
    return found, nil
  end
  local prefixed, bare = given.split_prefix(named)
  local maker = prefixed or given.maker_of(named)
  if not maker then
    return found, named
  elseif found.name == maker.name then
    return found, bare
  end
  local may_move = not (is_chosen or places.from_login()) and keys.has_own(maker)
  if may_move and (prefixed or not seller.in_place_of(maker, named)) then
    return keys.attach(places.at_own_url(maker)), bare
  end
  return found, may_have(found, named) and named or nil
end
