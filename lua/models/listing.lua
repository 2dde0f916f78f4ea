-- What a hosted server says of a model that the catalog lacks. What it says, even nothing, is kept for a day.

local query = require("models.query")

local dig, json, size = query.dig, moonlet.json, query.size

local KEPT_SECONDS = 24 * 3600

---@param per_token any dollars, as a number or in a string
---@return number? per_million
local function rate(per_token)
  local dollars = tonumber(per_token)
  return dollars and dollars >= 0 and dollars < 1 and tonumber(("%.6g"):format(dollars * 1e6)) or nil
end

---@param pricing any OpenRouter's
---@return table?
local function price_of(pricing)
  local price = {
    input = rate(dig(pricing, "prompt")),
    cached = rate(dig(pricing, "input_cache_read")),
    cache_write = rate(dig(pricing, "input_cache_write")),
    output = rate(dig(pricing, "completion")),
  }
  return price.input and price.output and price or nil
end

---@param can any Anthropic's `capabilities`
---@return string[]?
local function efforts_of(can)
  local is_adaptive = dig(can, "thinking", "types", "adaptive", "supported")
  if type(is_adaptive) ~= "boolean" then
    return nil
  end
  local levels =
    { is_adaptive and dig(can, "thinking", "types", "disabled", "supported") == true and "none" or nil }
  for _, level in ipairs(is_adaptive and require("models.effort").LEVELS or {}) do
    levels[#levels + 1] = dig(can, "effort", level, "supported") == true and level or nil
  end
  return levels
end

---@param list any
---@param item string
---@return boolean? has_it unless there is no list
local function includes(list, item)
  if type(list) == "table" and list[1] then
    return require("std.lists").find(list, function(other)
      return other == item
    end) ~= nil
  end
end

---The names are those of OpenRouter, Anthropic and LiteLLM, Groq, Mistral and vLLM.
---@param entry any
---@return table fields of a model
local function read(entry)
  local facts = {
    window = size(dig(entry, "context_length")) or size(dig(entry, "max_input_tokens")) or size(
      dig(entry, "context_window")
    ) or size(dig(entry, "max_context_length")) or size(dig(entry, "max_model_len")),
    max_output = size(dig(entry, "top_provider", "max_completion_tokens")) or size(
      dig(entry, "max_output_tokens")
    ) or size(dig(entry, "max_tokens")),
    price = price_of(dig(entry, "pricing")),
    efforts = efforts_of(dig(entry, "capabilities")),
    images = includes(dig(entry, "architecture", "input_modalities"), "image"),
  }
  if dig(entry, "capabilities", "image_input", "supported") == false then
    facts.images = false
  end
  local parameters = dig(entry, "supported_parameters")
  facts.lacks_tools = includes(parameters, "tools") == false and "model" or nil
  facts.efforts = includes(parameters, "reasoning") == false and {} or facts.efforts
  return facts
end

---@param server models.Route
---@param name string
---@return table? entry
---@return integer? status
local function fetch(server, name)
  if server.listed then
    return query.entry(server.listed, "id", name)
  elseif server.api == "messages" and name:find("^[%w._-]+$") then
    local entry, _, status = query.ask(server, "/v1/models/" .. name)
    return entry, status
  end
  local answer, _, status = query.ask(server, "models")
  return query.entry(answer.data, "id", name), status
end

---@param server models.Route
---@param name string
---@return table fields of a model
return function(server, name)
  local key = moonlet.hash(server.base_url .. " " .. name):sub(1, 16)
  local path = ("%s/models/%s.json"):format(moonlet.paths.state, key)
  local stat = moonlet.fs.stat(path)
  local kept = stat and os.time() - stat.modified < KEPT_SECONDS and json.decode(moonlet.fs.read(path) or "")
  if kept then
    return read(kept)
  end
  local entry, status = fetch(server, name)
  if (status == 200 or status == 404) and not moonlet.settings.no_session then
    moonlet.fs.write(path, json.encode(entry or {}), { private = true })
  end
  return read(entry)
end
