-- What the `providers` and `models` settings may hold.

local TEXT = { type = "string" }
local TEXTS = { type = "array", items = TEXT }
local FLAG = { type = "boolean" }
local OBJECT = { type = "object" }
local COUNT = { type = "integer", minimum = 1 }
local AMOUNT = { type = "number", minimum = 0 }

local PRICE = {
  type = "object",
  required = { "input", "output" },
  properties = { input = AMOUNT, cached = AMOUNT, cache_write = AMOUNT, output = AMOUNT, long = OBJECT },
  additionalProperties = false,
}

---A provider may have these too, for all its models.
local MODEL_FIELDS = {
  provider = TEXT,
  api = { enum = { "chat", "responses", "messages" } },
  window = COUNT,
  max_output = COUNT,
  price = PRICE,
  efforts = { type = "array", items = { enum = require("models.effort").LEVELS } },
  images = FLAG,
  text_calls = FLAG,
  headers = { type = "object", additionalProperties = TEXT },
  body = OBJECT,
  thinking_body = OBJECT,
  no_thinking_body = OBJECT,
  effort_field = TEXT,
  max_output_field = TEXT,
  reasoning_field = TEXT,
  replay_reasoning = FLAG,
  default_call_extra = OBJECT,
  cache_key = FLAG,
  session_header = TEXT,
  key_header = TEXT,
}

local PROVIDER_FIELDS = require("models.registry").merge(MODEL_FIELDS, {
  base_url = TEXT,
  url_variables = TEXTS,
  url_path = TEXT,
  api_key = TEXT,
  key_variables = TEXTS,
  key_command = { type = "string", pattern = [[\S]] },
  model = TEXT,
  rank = AMOUNT,
  is_local = FLAG,
  prefixes = OBJECT,
})

---@param fields table<string, table>
---@return fun(entries: table): true?, string?
local function checker(fields)
  local names = {}
  for name in pairs(fields) do
    names[#names + 1] = name
  end
  return function(entries)
    for name, entry in pairs(entries) do
      for key in pairs(type(entry) == "table" and entry or {}) do
        if not fields[key] then
          return nil,
            ('"%s" has the unknown key "%s"%s'):format(name, key, moonlet.text.suggest(tostring(key), names))
        end
      end
    end
    return moonlet.json.check({ additionalProperties = { type = "object", properties = fields } }, entries)
  end
end

return { providers = checker(PROVIDER_FIELDS), models = checker(MODEL_FIELDS) }
