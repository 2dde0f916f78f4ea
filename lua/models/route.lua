-- Where requests go: the provider, its URL and its key. A key is paired only with its own destination.

local families = require("models.families")
local given = require("models.given")
local keys = require("models.keys")
local places = require("models.places")
local registry = require("models.registry")
local seller = require("models.seller")

local STRENGTHS = given.STRENGTHS
local SWITCHED = STRENGTHS.flag + 1

local route = {
  has_key = places.has_key,
  is_loopback = places.is_loopback,
  secret_name = keys.secret_name,
  setting = given.setting,
}

---@return models.Variable? key the `api_key` setting
---@return integer strength
local function general_key()
  local value, strength, variable = given.setting("api_key")
  local from_file = variable and variable.is_projects and variable
  return from_file or value and { value = value, origin = "the api_key setting" }, strength
end

---@param name string
---@return table
local function provider_named(name)
  local provider = registry.provider(name)
  if provider then
    return provider
  end
  local names = {}
  for index, known in ipairs(registry.providers()) do
    names[index] = known.name
  end
  local suggestion = moonlet.text.suggest(name, names)
  local help = suggestion ~= "" and suggestion or "; the providers are " .. table.concat(names, ", ")
  error({ problem = ('unknown provider "%s"%s'):format(name, help) })
end

---Which provider the settings name, if any.
---@param switched? string
---@return table? provider
---@return string? model
---@return integer strength of what named the provider
---@return boolean? is_guess it is only the maker of the model that was named
local function named(switched)
  -- This comes first, since trust in a project's URL extends to what stands beside it.
  local url, url_strength = given.setting("base_url")
  local model, model_strength = switched, SWITCHED
  if not switched then
    model, model_strength = given.setting("model")
  end
  local provider_name, strength = given.setting("provider")
  local provider = provider_name and provider_named(provider_name)
  if url and url_strength >= strength then
    return provider, model, strength
  end
  local prefixed, bare = given.split_prefix(model)
  local maker, family = prefixed or (model and registry.maker(model)), families.of(model)
  if not provider or model_strength > strength and seller.is_rival(provider, family) then
    maker = maker or family and registry.provider(family.provider)
    return maker, bare, maker and model_strength or 0, not prefixed
  end
  -- OpenRouter's own model names have prefixes, and so a prefix outranks only a weaker choice of provider.
  local resells = (provider.model or ""):find("/") and not switched
  if prefixed and prefixed.name == provider.name then
    return prefixed, bare, strength
  elseif prefixed and model_strength > strength and not resells then
    return prefixed, bare, model_strength
  end
  -- A model that was set more weakly, beside a URL or for another provider, was not meant for this one.
  local is_others = maker and maker.name ~= provider.name or seller.is_rival(provider, family)
  local is_left_over = model_strength < strength and (url or is_others)
  return provider, not is_left_over and model or nil, strength
end

---The `api_key` setting belongs to the URL, provider or model that it was set beside.
---@param provider table
---@param strength integer of what named the provider
---@return models.Route
local function to_provider(provider, strength)
  local key, key_strength = general_key()
  local is_its_key = key_strength >= strength
    or (key_strength >= STRENGTHS.file and not given.setting("base_url"))
  if key and strength == SWITCHED then
    is_its_key = (named() or {}).name == provider.name
  end
  return keys.attach(places.at_own_url(provider), is_its_key and key or nil, key_strength == STRENGTHS.flag)
end

---A key given for no provider in particular goes only to a URL that the user set.
---@param found? models.Route
---@return models.Route?
local function to_whatever(found)
  local key, strength = general_key()
  return found and keys.attach(found, found.is_redirected and key or nil, strength == STRENGTHS.flag)
end

---A guess at the provider is no reason to give it the `api_key` setting, if that may be meant for another.
---@param maker table
---@param name string
---@param strength integer of the name
---@return models.Route
local function to_seller(maker, name, strength)
  local other, has_other = seller.in_place_of(maker, name)
  if other then
    return assert(to_whatever(other))
  end
  local is_open = not registry.maker(name) and not families.of(name).is_closed
  local chosen = registry.provider((given.setting("provider")))
  if has_other or is_open or chosen and chosen.name ~= maker.name then
    return keys.attach(places.at_own_url(maker))
  end
  return to_provider(maker, strength)
end

---@return models.Route?
local function first_available()
  local found = places.from_login() or places.from_variables() or places.from_local_servers()
  local is_idle = found and found.listed and not found.listed[1]
  return (is_idle or not found) and places.from_shared_keys() or found
end

---Raises `{ problem }` when the settings can't be followed.
---@param switched? string a model's name that takes the place of the `model` setting
---@return models.Route? route nil when nothing is set up
---@return string? model
function route.find(switched)
  local provider, model, strength, is_guess = named(switched)
  local url, url_strength = given.setting("base_url")
  local api, api_strength = given.setting("api")
  ---@type models.Route?
  local found
  if url and url_strength >= strength then
    found = keys.attach(places.at_chosen_url(url, provider), (general_key()), true)
  elseif provider then
    found = is_guess and model and to_seller(provider, model, strength) or to_provider(provider, strength)
    if api_strength < math.min(strength, STRENGTHS.env) then
      -- It was set for the server that this provider displaces.
      api = nil
    end
  else
    found = to_whatever(first_available())
  end
  if found and not (model or switched) and moonlet.settings.model and not given.setting("model") then
    found, model = require("models.last_resort")(found, (url or provider or api or general_key()) ~= nil)
  end
  if found then
    found.chosen_api = api
  end
  return found, model
end

return route
