-- The models that moonlet knows, as of December 2026. A script may add to this table or change it.
--
-- Prices are dollars for a million tokens. `efforts` runs from least to most, and is empty if the model takes none.

local MILLION, MEBI = 1000000, 1048576

---@param input number
---@param cached number
---@param output number
---@return table
local function price(input, cached, output)
  return { input = input, cached = cached, output = output }
end

---Anthropic and OpenAI charge a quarter more for what is written to the cache.
---@param input number
---@param cached number
---@param output number
---@param above? integer the prompt size from which `long` is the price
---@param long? table
---@return table
local function price_with_writes(input, cached, output, above, long)
  if long then
    long.above = above
  end
  return { input = input, cached = cached, cache_write = input * 1.25, output = output, long = long }
end

---@param provider string
---@param window integer
---@param max_output integer
---@param efforts string
---@param cost? table
---@param more? table
---@return table
local function model(provider, window, max_output, efforts, cost, more)
  local entry = more or {}
  entry.provider = provider
  entry.window = window
  entry.max_output = max_output
  entry.price = cost
  entry.efforts = {}
  for level in efforts:gmatch("%S+") do
    entry.efforts[#entry.efforts + 1] = level
  end
  return entry
end

---@param efforts string
---@param input number
---@param cached number
---@param output number
---@return table
local function gpt(efforts, input, cached, output)
  local long = price_with_writes(input * 2, cached * 2, output * 1.5)
  return model("openai", 922000, 128000, efforts, price_with_writes(input, cached, output, 272000, long))
end

---@param efforts string
---@param input number
---@param cached number
---@param output number
---@return table
local function claude(efforts, input, cached, output)
  return model("anthropic", MILLION, 128000, efforts, price_with_writes(input, cached, output))
end

---It is not offered in lists, and only its family says where it goes.
---@param entry table
---@return table
local function superseded(entry)
  entry.provider = nil
  return entry
end

local LEVELS, LEVELS_4_6 = "low medium high xhigh max", "low medium high max"
local HAIKU_PRICE = price_with_writes(0.10, 0.01, 0.50, 100000, price_with_writes(0.50, 0.05, 2.50))

---@type table<string, table>
return {
  ["claude-opus-5-6"] = claude(LEVELS, 4, 0.20, 20),
  ["claude-sonnet-5-6"] = claude(LEVELS, 2, 0.10, 10),
  ["claude-fable-5-2"] = claude(LEVELS, 8, 0.20, 40),
  ["claude-haiku-5-5"] = model("anthropic", MILLION, 128000, "none " .. LEVELS, HAIKU_PRICE),
  ["claude-haiku-4-5"] = model("anthropic", 200000, 64000, "", price_with_writes(1, 0.10, 5)),

  ["gpt-6.2-sol"] = gpt(LEVELS, 2, 0.10, 10),
  ["gpt-6.3-astra"] = gpt(LEVELS, 8, 0.40, 40),
  ["gpt-6.1-terra"] = gpt("none " .. LEVELS, 1, 0.05, 5),
  ["gpt-6-luna"] = gpt("none " .. LEVELS, 0.10, 0.01, 0.50),
  ["gpt-4.1"] = model("openai", MILLION, 32768, ""),
  ["gpt-4o"] = model("openai", 128000, 16384, ""),
  ["gpt-4o-mini"] = model("openai", 128000, 16384, ""),

  ["claude-opus-5-5"] = superseded(claude(LEVELS, 4, 0.20, 20)),
  ["claude-opus-5"] = superseded(claude(LEVELS, 5, 0.50, 25)),
  ["claude-opus-4-8"] = superseded(claude("none " .. LEVELS, 5, 0.50, 25)),
  ["claude-opus-4-7"] = superseded(claude("none " .. LEVELS, 5, 0.50, 25)),
  ["claude-opus-4-6"] = superseded(claude("none " .. LEVELS_4_6, 5, 0.50, 25)),
  ["claude-sonnet-5-5"] = superseded(claude(LEVELS, 2, 0.10, 10)),
  ["claude-sonnet-5"] = superseded(claude("none " .. LEVELS, 2, 0.20, 10)),
  ["claude-sonnet-4-6"] = superseded(claude("none " .. LEVELS_4_6, 3, 0.30, 15)),
  ["claude-fable-5-1"] = superseded(claude(LEVELS, 10, 0.25, 50)),
  ["gpt-6.1-sol"] = superseded(gpt(LEVELS, 2, 0.10, 10)),

  -- These are the prices at peak hours; at others they are half.
  ["deepseek-flash"] = model("deepseek", MILLION, 384000, "none low high max", price(0.30, 0.006, 1.20)),
  ["deepseek-v4-pro"] = model(
    "deepseek",
    MILLION,
    384000,
    "none high max",
    price(1.32, 0.044, 3.96),
    { images = false }
  ),

  ["gemini-4-hydrogen"] = model("gemini", MEBI, 65536, "low medium high", price(1.50, 0.075, 7.50)),
  ["gemini-4-neon"] = model("gemini", MEBI, 65536, "low medium high", price(3, 0.15, 15)),
  ["gemini-3.8-flash"] = model("gemini", MEBI, 65536, "low medium high", price(0.75, 0.075, 3.75)),
  ["glm-5.4"] = model("glm", MILLION, 131072, "low high max", price(1.40, 0.26, 4.40)),
  ["glm-5.3-flash"] = model("glm", MILLION, 131072, "low high max", price(0.15, 0.03, 0.50)),
  ["qwen4-max"] = model("qwen", 991808, 131072, "none low high xhigh", price(1.50, 0.075, 4.50)),
  ["MiniMax-M4"] = model("minimax", MILLION, 262144, "low medium high", price(0.80, 0.05, 3.10)),
  ["kimi-k3.1-pro"] = model("moonshot", MEBI, MEBI, "low high max", price(2, 0.20, 10)),
  ["openai/gpt-oss-120b"] = model(
    "groq",
    131072,
    65536,
    "low medium high",
    price(0.33, 0.17, 0.71),
    { images = false }
  ),
}
