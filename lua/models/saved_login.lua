-- What /login chose, kept for later runs. The key itself is in the secret store.

local VERSION = 1

---@alias models.Login { provider?: string, base_url?: string, model?: string, secret?: string }

local path = moonlet.paths.state .. "/login.json"

local saved_login = {}

---@param login models.Login
---@return true?, string?
function saved_login.write(login)
  local versioned = require("models.registry").merge(login, { version = VERSION })
  return moonlet.fs.write(path, moonlet.json.encode(versioned, { pretty = true }) .. "\n", { private = true })
end

---@return models.Login login empty if there is none
function saved_login.read()
  local text = moonlet.fs.read(path)
  local login = text and moonlet.json.decode(text)
  if type(login) == "table" and login.version == VERSION then
    return login
  elseif text then
    warn(path .. " is damaged or from a newer moonlet; /login writes it anew")
  end
  return {}
end

return saved_login
