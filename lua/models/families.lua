-- What a model's name says of it, so that one which is newer than the catalog still goes to its maker, and works.

local catalog = require("models.catalog")

local MILLION, MEBI = 1000000, 1048576
local FIVE_LEVELS = { "low", "medium", "high", "xhigh", "max" }

---@class models.Family
---@field provider string its maker
---@field is_closed? boolean only its maker and that one's resellers serve it
---@field reseller_prefix? string what OpenRouter puts before the name
---@field over_chat? table fields of the model, for Chat Completions
---@field facts? fun(name: string): table what holds for a member that the catalog lacks

---@param name string such as "us.anthropic.claude-opus-5-5-v1:0" or "anthropic/claude-sonnet-5.5"
---@return table
local function claude(name)
  local line, major, rest = name:match("claude%-(%a+)%-(%d+)(.*)")
  local minor = rest and rest:match("^[.-](%d)%f[%D]")
  local same = line and catalog[table.concat({ "claude", line, major, minor }, "-")]
  if same then
    return same
  elseif name:find("claude%-%d") or major and tonumber(major) + (tonumber(minor) or 0) / 10 < 4.55 then
    -- Before 4.6, thinking needed a budget.
    return { window = 200000, efforts = {} }
  end
  return major and { window = MILLION, max_output = 128000, efforts = FIVE_LEVELS } or {}
end

---@param name string
---@return table
local function gpt(name)
  local major = tonumber(name:match("gpt%-(%d%d?)%f[%D]")) or 0
  if major == 35 or major < 5 or name:find("%-chat") then
    return {}
  end
  -- Among the GPT-5 models the levels differ, and so they go as they are given.
  return {
    window = major > 5 and 922000 or 272000,
    max_output = 128000,
    efforts = major > 5 and FIVE_LEVELS or nil,
  }
end

---@param name string
---@return table
local function gemini(name)
  local major = tonumber(name:match("gemini%-(%d+)")) or 0
  return major >= 3 and { window = MEBI, max_output = 65536, efforts = { "low", "medium", "high" } } or {}
end

local CLAUDE = {
  provider = "anthropic",
  is_closed = true,
  reseller_prefix = "anthropic/",
  facts = claude,
  -- Claude caches only what is marked, and gateways pass the marker on.
  over_chat = { body = { cache_control = { type = "ephemeral" } } },
}
local OPENAI = { provider = "openai", is_closed = true, reseller_prefix = "openai/", facts = gpt }

---By a pattern for the start of the name.
---@type table<string, models.Family>
local FAMILIES = {
  ["claude%-"] = CLAUDE,
  ["gpt%-%d"] = OPENAI,
  ["o%d%f[%-\0]"] = OPENAI,
  ["gemini%-"] = { provider = "gemini", is_closed = true, reseller_prefix = "google/", facts = gemini },
  ["deepseek%-"] = { provider = "deepseek" },
  ["glm%-"] = { provider = "glm" },
  ["kimi%-"] = { provider = "moonshot" },
  ["minimax%-"] = { provider = "minimax" },
  ["qwen[%d-]"] = { provider = "qwen" },
}

local families = {
  ALIASES = {
    haiku = "claude-haiku-5-5",
    sonnet = "claude-sonnet-5-6",
    opus = "claude-opus-5-6",
    fable = "claude-fable-5-2",
  },
}

---For a name as its maker spells it. A tag, a size or a file's ending marks weights that someone else serves.
---@param name? string
---@return models.Family?
function families.of(name)
  name = families.ALIASES[name] or (name or ""):lower()
  if name:find("[:/]") or name:find("%db%f[%A]") or name:find("%.gguf$") then
    return nil
  end
  for start, family in pairs(FAMILIES) do
    if name:find("^" .. start) then
      return family
    end
  end
end

---The same, also behind what resellers and clouds add to a name.
---@param name string
---@return models.Family?
function families.behind(name)
  local bare = name:lower():match("[^/]*$"):gsub("^[%a.]+%.", ""):gsub("[:@].*", "")
  return families.of(bare)
end

---The name under which OpenRouter sells a model.
---@param name string
---@return string
function families.resold(name)
  local family = families.of(name)
  if not (family and family.reseller_prefix) then
    return name
  end
  return family.reseller_prefix .. (family == CLAUDE and name:gsub("%-(%d)%-(%d)$", "-%1.%2") or name)
end

return families
