-- Secrets in settings: /secret, ${env:NAME} and ${secret:NAME} in config files, and masking a `secret` setting.

---These are expanded only if they are used, so that an unused provider costs no call to the keyring.
local EXPANDED_ON_USE =
  { model = true, provider = true, base_url = true, api_key = true, providers = true, models = true }
---Masking a shorter value would garble ordinary text.
local MIN_SECRET_BYTES = 8

moonlet.command({
  name = "secret",
  usage = "set|get|list|delete [NAME]",
  group = "Model",
  description = "Keep a secret for use in settings as ${secret:NAME}.",
  complete = function()
    return { "set", "get", "list", "delete" }
  end,
  run = function(text)
    return require("secrets.command")(text)
  end,
})

moonlet.on("start", function(event, proceed)
  for _, setting in ipairs(moonlet.list("setting")) do
    local name, values = setting.name, setting.values or moonlet.settings
    -- A `safe` setting may hold what an untrusted project wrote.
    local is_trusted = setting.source == "user" or (setting.source == "project" and not setting.safe)
    local written = is_trusted and not EXPANDED_ON_USE[name] and moonlet.json.encode(values[name])
    if written and written:find("${", 1, true) then
      local value, why = require("secrets.placeholders").expand(values[name])
      if why then
        warn(('the setting "%s": %s'):format(name, why))
      else
        values[name] = value
      end
    end
    local secret = setting.secret and not EXPANDED_ON_USE[name] and values[name]
    if type(secret) == "string" and #secret >= MIN_SECRET_BYTES and not secret:find("${", 1, true) then
      moonlet.mask(secret)
    end
  end
  return proceed(event)
end, { order = "outer" })
