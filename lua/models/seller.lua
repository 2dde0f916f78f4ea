-- Who serves a model that was named alone: its maker, a reseller, or a server of the user's.

local families = require("models.families")
local keys = require("models.keys")
local places = require("models.places")
local registry = require("models.registry")

local seller = {}

---Whether a preset surely lacks the model: a closed model's maker sells no other's, and few others sell its own.
---@param provider table
---@param family? models.Family
---@return boolean
function seller.is_rival(provider, family)
  if not (family and provider.rank) or family.provider == provider.name or places.is_moved(provider) then
    return false
  end
  local is_reseller = provider.resells or provider.name == "azure"
  return not is_reseller and (family.is_closed or (families.of(provider.model) or {}).is_closed) == true
end

---Whether the user's usual server keeps a model although its maker has a key. It may have any model, and code that
---went there must not go elsewhere on a guess.
---@param usual models.Route
---@param maker table
---@param family models.Family
---@return boolean
local function outranks_maker(usual, maker, family)
  local is_for_claude = usual.name == "anthropic" and family.is_closed
  return not usual.rank or places.is_moved(usual) and not (places.is_moved(maker) or is_for_claude)
end

---@param name string
---@return models.Route?
local function reseller_with_a_key(name)
  for _, provider in ipairs(families.resold(name) ~= name and registry.providers() or {}) do
    if provider.resells and keys.has_own(provider) then
      return places.at_own_url(provider)
    end
  end
end

---@param name string
---@param family models.Family
---@return models.Route?
local function local_server(name, family)
  local found = places.from_local_servers()
  local listed = found and found.listed or {}
  -- llama.cpp with one model answers to any name.
  return listed[1] and (not family.is_closed or require("models.query").entry(listed, "id", name)) and found
    or nil
end

---@param maker table
---@param name string
---@return models.Route? route nil if the model goes to its maker
---@return boolean has_other there is a server that a key for no provider in particular may be meant for
function seller.in_place_of(maker, name)
  local is_ready = keys.has_own(maker) or places.is_redirected(maker)
  -- The catalog, or the user, may have said whose it is.
  local family = not registry.maker(name) and families.of(name) or nil
  if is_ready and not family then
    return nil, false
  end
  local usual = places.from_login() or places.from_variables()
  if usual and usual.name == maker.name then
    return nil, false
  elseif usual and family and outranks_maker(usual, maker, family) then
    return usual, true
  elseif is_ready then
    return nil, usual ~= nil
  elseif not usual then
    return reseller_with_a_key(name) or family and local_server(name, family) or nil, false
  end
  local may_have_it = not usual.rank
    or usual.is_redirected
    or usual.name == "azure"
    or family and not (family.is_closed and places.is_moved(maker) or seller.is_rival(usual, family))
  return may_have_it and usual or reseller_with_a_key(name), family ~= nil
end

return seller
