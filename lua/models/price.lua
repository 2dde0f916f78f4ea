-- Works out a reply's cost from the model's price, unless the server has reported it.

---Dollars for a million tokens.
---@class models.Price
---@field input number
---@field cached number
---@field cache_write number
---@field output number
---@field long? models.Price for the whole request, once its prompt is above `long.above` tokens
---@field above? number

---@param value any
---@return boolean
local function is_given(value)
  return value ~= nil and value ~= moonlet.json.null
end

---@param written any a model's `price`
---@return models.Price? price unless it is malformed
local function read(written)
  if type(written) ~= "table" or not is_given(written.output) then
    return nil
  end
  local price = { above = written.above }
  for _, name in ipairs({ "input", "cached", "cache_write", "output" }) do
    local rate = written[is_given(written[name]) and name or "input"]
    if type(rate) ~= "number" or rate < 0 then
      return nil
    end
    price[name] = rate + 0.0
  end
  if is_given(written.long) then
    price.long = read(written.long)
    return price.long and type(price.long.above) == "number" and price or nil
  end
  return price
end

---@param price models.Price
---@param usage moonlet.Usage
---@return number? dollars unless they are too many for JSON
local function cost_of(price, usage)
  if price.long and usage.input_tokens > price.long.above then
    return cost_of(price.long, usage)
  end
  local cached, written = usage.cached_tokens or 0, usage.cache_write_tokens or 0
  local millionths = math.max(usage.input_tokens - cached - written, 0) * price.input
    + cached * price.cached
    + written * price.cache_write
    + usage.output_tokens * price.output
  return millionths < math.huge and millionths / 1e6 or nil
end

-- Innermost, so that all other layers see the cost. A provider written in Lua reports its own.
moonlet.on("model", function(event, proceed)
  if event.model.error or not is_given(event.model.price) then
    return proceed(event)
  end
  local price = read(event.model.price)
  if not price then
    local problem = "the model's `price` must be an object with numbers for `input` and `output`"
    return { text = problem, is_error = true, kind = "usage" }
  end
  local reply = proceed(event)
  local usage = reply.usage
  -- A server that reports no tokens has not said that the reply was free.
  local is_counted = usage and usage.input_tokens and usage.output_tokens
  if usage and is_counted and not usage.cost_usd and usage.input_tokens + usage.output_tokens > 0 then
    usage.cost_usd = cost_of(price, usage)
  end
  return reply
end, { order = "innermost" })
