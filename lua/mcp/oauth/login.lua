-- The login for one server's URL, which all moonlet processes share through the secret store.

local config = require("mcp.config")
local query = require("front.query")
local requests = require("mcp.oauth.requests")
local rpc = require("std.rpc")
local secrets = require("secrets.api")

local fs, json = moonlet.fs, moonlet.json

local VERSION = 1
local FOLDER = moonlet.paths.state .. "/mcp-logins"
---By this, mcp/init.lua masks a stored grant, even one that this process has never read.
local PREFIX = "mcp-login:"
local LOCK_SECONDS = 90
local RETRY_SECONDS = 60
local MIN_MASKED_BYTES = 8
local REQUIRED = { "issuer", "resource", "token_endpoint", "client_id" }

---What a login leaves behind. It has its own addresses, so that no later metadata can send its tokens elsewhere.
---@class mcp.Grant: mcp.OAuthClient
---@field version string
---@field issuer string
---@field resource string
---@field resource_metadata? string
---@field token_endpoint string
---@field revocation_endpoint? string
---@field scope? string what was asked for, or else given by default
---@field access_token? string nil once the login has run out
---@field refresh_token? string
---@field renew_at? string in seconds since 1970

---@class mcp.Login
---@field url front.Url
---@field id string of the URL
---@field secret_name string
---@field written table what the definition has under "oauth"
---@field origin mcp.Origin of the definition
---@field options mcp.OAuthOptions once `prepare` has run
---@field grant? mcp.Grant
---@field challenge? mcp.Challenge
---@field renewal? moonlet.Task
---@field offer? moonlet.Task the user is being asked to log in
---@field declined table<string, true?> the scopes for which the user would not
local Login = {}
Login.__index = Login

---@param address string
---@param server mcp.Server
---@return mcp.Login?, string?
function Login.new(address, server)
  if config.has_own_authorization(server.definition) then
    return nil, 'it has an Authorization header of its own; take that out of "headers" to log in'
  end
  local url = requests.secure_url(address)
  if not url then
    return nil, 'a login needs a "url" that is https, and has no user or password in it'
  end
  local id = moonlet.hash(url.text):sub(1, 32)
  local login = {
    url = url,
    id = id,
    written = rpc.table(server.definition.oauth),
    origin = server.origin,
    declined = {},
  }
  -- No ${secret:NAME} can spell a name with a colon, so no definition can send the tokens elsewhere.
  login.secret_name = ("mcp:%s:%s"):format(url.host, id)
  return (setmetatable(login, Login))
end

---Comes before any request to the authorization server.
---@return string? problem
function Login:prepare()
  local options, why = config.expand_oauth(self.written, self.origin)
  self.options = options or {}
  return why
end

---@param self mcp.Login
---@param grant? mcp.Grant
local function hold(self, grant)
  self.grant = grant
  for _, key in ipairs(grant and { "access_token", "refresh_token", "client_secret" } or {}) do
    if #(self.grant[key] or "") >= MIN_MASKED_BYTES then
      moonlet.mask(self.grant[key])
    end
  end
end

---Reads the stored grant. One that is damaged is as good as none.
---@return string? problem
function Login:load()
  local text, why
  if secrets.is_stored(self.secret_name) then
    text, why = secrets.read(self.secret_name)
  end
  local grant = query.decode((rpc.string(text) or ""):sub(#PREFIX + 1))
  local is_whole = tonumber(grant.version) == VERSION
  for _, key in ipairs(REQUIRED) do
    is_whole = is_whole and grant[key] ~= nil
  end
  hold(self, is_whole and grant or nil)
  return why
end

---Only under the lock.
---@param self mcp.Login
---@param grant mcp.Grant
---@return string? place
---@return string? why
local function write(self, grant)
  grant.version = tostring(VERSION)
  hold(self, grant)
  return secrets.store(
    self.secret_name,
    PREFIX .. query.encode(grant --[[@as table]]),
    { is_internal = true }
  )
end

---@param self mcp.Login
---@param work fun(): any, string?
---@return any, string?
local function with_lock(self, work)
  fs.mkdir(FOLDER, { private = true })
  local lock <close>, why = fs.lock(("%s/%s.lock"):format(FOLDER, self.id), { timeout = LOCK_SECONDS })
  if not lock then
    return nil, why == "timeout" and ("another moonlet has held it for %d s"):format(LOCK_SECONDS) or why
  end
  return work()
end

---@param grant mcp.Grant
---@return boolean
local function is_due(grant)
  return moonlet.now() >= (tonumber(grant.renew_at) or math.huge)
end

---A refresh token may be good for one use, so this runs under the lock, and first sees whether another has used it.
---@param self mcp.Login
---@param stale? string
---@return string? token
---@return string? problem
local function refresh(self, stale)
  local why = self:load()
  local grant = self.grant
  if not grant then
    return nil, why
  elseif grant.access_token ~= stale and not is_due(grant) then
    return grant.access_token
  elseif not grant.refresh_token then
    return nil
  end
  local form = { grant_type = "refresh_token", refresh_token = grant.refresh_token }
  local problem, refusal = self:prepare(), nil
  if not problem then
    problem, refusal = require("mcp.oauth.tokens").fetch(self, grant, form)
  end
  if refusal == "invalid_grant" then
    grant.access_token, grant.refresh_token, grant.renew_at = nil, nil, nil
  elseif problem then
    grant.renew_at = tostring(moonlet.now() + RETRY_SECONDS)
    if not refusal then
      return nil, problem
    end
    -- The fault may be this process's, such as a wrong secret, so the tokens stay. But a new login may help.
    require("std.once").warn(("the login for %s could not be renewed: %s"):format(self.url.host, problem))
    return nil
  end
  local _, failure = write(self, grant)
  if failure then
    warn(("the renewed login for %s could not be stored: %s"):format(self.url.host, failure))
  end
  return grant.access_token
end

---@param stale? string the token that will no longer do
---@return string? token nil, with no problem, if it takes a new login
---@return string? problem
function Login:renew(stale)
  if not (self.renewal or secrets.is_stored(self.secret_name)) then
    return nil
  end
  -- Detached, since a cancel between the server's answer and the store would lose the only good refresh token.
  self.renewal = self.renewal
    or moonlet.spawn(function()
      local _ <close> = moonlet.defer(function()
        self.renewal = nil
      end)
      return with_lock(self, function()
        return refresh(self, stale)
      end)
    end, { detached = true })
  return self.renewal:wait()
end

---The token for the next request. Another process may have logged in or out since the last.
---@return string?
function Login:token()
  if not (self.grant and secrets.is_stored(self.secret_name)) then
    self:load()
  end
  if self.grant and self.grant.refresh_token and is_due(self.grant) then
    self:renew(self.grant.access_token)
  end
  return self.grant and self.grant.access_token
end

---@param self mcp.Login
---@return string
local function challenge_path(self)
  return ("%s/%s.json"):format(FOLDER, self.id)
end

---What the server last refused a request for. It is kept, since /mcp login may come in another process.
---@param challenge? mcp.Challenge
function Login:note(challenge)
  self.challenge = challenge
  if not challenge then
    fs.remove(challenge_path(self))
  elseif not moonlet.settings.no_session then
    fs.write(
      challenge_path(self),
      json.encode({ version = VERSION, challenge = challenge }),
      { private = true }
    )
  end
end

---@return mcp.Challenge?
function Login:need()
  local file = rpc.table(json.decode(fs.read(challenge_path(self)) or ""))
  local noted = file.version == VERSION and file.challenge
  if type(noted) ~= "table" then
    return moonlet.settings.no_session and self.challenge or nil
  end
  local place, scope = rpc.string(noted.resource_metadata), rpc.string(noted.scope)
  return {
    resource_metadata = place,
    scope = scope,
    wants_more = noted.wants_more == true,
    is_past = noted.is_past == true,
  }
end

---The server has started. It may list its tools to anyone, so what it said of a login is still of use.
function Login:settle()
  local need = self:need()
  if need and not (need.wants_more or need.is_past) then
    need.is_past = true
    self:note(need)
  end
end

---@param grant mcp.Grant
---@return string? place where it is stored
---@return string? why
function Login:keep(grant)
  return with_lock(self, function()
    self:note(nil)
    self.declined = {}
    return write(self, grant)
  end)
end

---@return mcp.Grant? grant that was stored
---@return string? why
function Login:discard()
  return with_lock(self, function()
    self:note(nil)
    self:load()
    local grant, why = self.grant, nil
    if secrets.is_stored(self.secret_name) then
      why = select(2, secrets.delete(self.secret_name))
    end
    self.grant = nil
    return not why and grant or nil, why
  end)
end

return Login
