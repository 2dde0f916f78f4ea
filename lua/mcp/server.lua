-- One configured server: started when it is needed, with what it offers cached between runs.

local config = require("mcp.config")

local json = moonlet.json

local CACHE_VERSION = 1
local CACHE_SECONDS = 24 * 3600
local MAX_PREFIX_BYTES, MAX_NAME_BYTES = 40, 64
---A longer list of tools is let go before the next is asked for, since there may be no room for both.
local MANY_TOOLS = 500
---For one start or request: the first, and one that widens it.
local MAX_LOGINS = 2
local LAST_RENEWAL_SECONDS = 2
local CACHE_FOLDER = moonlet.paths.state .. "/mcp"

---@class mcp.Offer
---@field version integer
---@field tools table[]
---@field prompts table[]
---@field has_resources boolean
---@field instructions? string
---@field login? string the id of the login on which it may depend

---@class mcp.Server
---@field name string
---@field prefix string "mcp__NAME"
---@field key string changes with whatever could change what it offers
---@field definition mcp.Definition
---@field origin mcp.Origin
---@field host? string of its URL
---@field is_disabled? boolean
---@field offer? mcp.Offer
---@field names string[] of its tools, as they are defined here
---@field originals table<string, string?> for each of those, the name that the server has
---@field entrance? moonlet.Handle the tool that has its own name
---@field handles moonlet.Handle[]
---@field client? mcp.Client
---@field login? mcp.Login
---@field updating? moonlet.Task
---@field problem? string why it last failed to start
local Server = {}
Server.__index = Server

---A name that every model's API takes. One that had to be cut, or is taken, ends in a hash of the original.
---@param name string
---@param limit integer
---@param taken table<string, true>
---@return string
local function fit(name, limit, taken)
  local fitted = name:gsub("[^%w_-]", "_")
  if #fitted > limit or taken[fitted] then
    fitted = fitted:sub(1, limit - 7) .. "-" .. moonlet.hash(name):sub(1, 6)
  end
  taken[fitted] = true
  return fitted
end

---@param name string
---@param definition mcp.Definition
---@param origin mcp.Origin
---@param prefixes table<string, true> those of the other servers
---@return mcp.Server
function Server.new(name, definition, origin, prefixes)
  -- Two underscores end the name, so it must hold none: a rule for "a" would reach the tools of "a__b".
  local plain = name:gsub("[^%w-]+", "_"):match("^_?(.-)_?$")
  local prefix = fit("mcp__" .. (plain == "" and "server" or plain), MAX_PREFIX_BYTES, prefixes)
  local key = moonlet.hash(json.encode({ prefix, definition, origin, moonlet.paths.workspace })):sub(1, 16)
  local server = { name = name, prefix = prefix, key = key, definition = definition, origin = origin }
  server.names, server.originals, server.handles = {}, {}, {}
  server.host = config.host(definition, origin)
  return setmetatable(server, Server)
end

---@param name string as the server has it
---@param taken table<string, true>
---@return string
function Server:name_for(name, taken)
  return fit(self.prefix .. "__" .. name, MAX_NAME_BYTES, taken)
end

---@param self mcp.Server
---@return string
local function cache_path(self)
  return ("%s/%s.json"):format(CACHE_FOLDER, self.key)
end

---@param path string
---@return boolean
local function is_fresh(path)
  local stat = moonlet.fs.stat(path)
  return stat ~= nil and os.time() - stat.modified < CACHE_SECONDS
end

---Replaces the server's tools and commands.
---@param self mcp.Server
---@param offer? mcp.Offer
local function define(self, offer)
  for _, handle in ipairs(self.handles) do
    handle.remove()
  end
  self.offer, self.names, self.originals, self.handles = offer, {}, {}, {}
  if offer then
    require("mcp.tools").define(self, offer)
    require("mcp.prompts").define(self, offer)
  end
end

---Defines what the server offered lately, without starting it.
---@return mcp.Offer?
function Server:recall()
  if not (self.offer or self.is_disabled or self.updating) and is_fresh(cache_path(self)) then
    -- A cache that is damaged, or that there is no room for, is as good as none.
    local is_defined = pcall(function()
      local offer = json.decode(moonlet.fs.read(cache_path(self)) or "")
      assert(offer.version == CACHE_VERSION)
      define(self, offer)
    end)
    if not is_defined then
      define(self, nil)
    end
  end
  return self.offer
end

---What a server offers depends on who asks, so this drops the lists that any workspace has cached for its login.
function Server:forget()
  define(self, nil)
  self.problem = nil
  local mark = ('"login":"%s"'):format(self.login.id)
  for _, name in ipairs(moonlet.fs.list(CACHE_FOLDER) or {}) do
    local path = CACHE_FOLDER .. "/" .. name
    if path == cache_path(self) or (moonlet.fs.read(path) or ""):find(mark, 1, true) then
      moonlet.fs.remove(path)
    end
  end
end

---@return mcp.Client?
function Server:running()
  return self.client and not self.client.peer.ended and self.client or nil
end

---@param self mcp.Server
---@return mcp.Client?, string?, mcp.Challenge?
local function start(self)
  if self.definition.type == "ws" then
    return nil, 'its type is "ws", but moonlet speaks only stdio, Streamable HTTP and SSE'
  elseif self.definition.type == "sse" and not self.definition.url then
    return nil, 'its type is "sse", which needs a "url"'
  end
  local definition, why = config.expand(self.definition, self.origin)
  why = why or require("mcp.project").objection(self)
  if why or not definition then
    return nil, why
  end
  self.login = self.login or definition.url and require("mcp.oauth.login").new(definition.url, self)
  if self.login then
    -- The keyring may ask for its password, and that time is not the server's.
    self.login:token()
  end
  return require("mcp.client").connect(self.name, definition, self.login)
end

---@param self mcp.Server
---@param offer mcp.Offer
local function remember(self, offer)
  for _, name in ipairs(moonlet.fs.list(CACHE_FOLDER) or {}) do
    if not is_fresh(CACHE_FOLDER .. "/" .. name) then
      moonlet.fs.remove(CACHE_FOLDER .. "/" .. name)
    end
  end
  local file <close> = require("std.new_file")(cache_path(self), { private = true })
  -- Encoded at once, thousands of tools would take several times the memory that they do now.
  file:write('{"tools":[')
  for index, tool in ipairs(offer.tools) do
    file:write(index > 1 and "," or "", moonlet.text.masked(json.encode(tool)))
  end
  local rest = {}
  for key, value in pairs(offer) do
    if key ~= "tools" then
      rest[key] = value
    end
  end
  file:write("],", moonlet.text.masked(json.encode(rest)):sub(2))
  -- Without the cache, the next run only has to start the server sooner.
  file:keep()
end

---Starts the server unless it runs, and asks what it offers.
---@param self mcp.Server
---@return mcp.Client?, string?, mcp.Challenge?
local function update(self)
  local client, why, challenge = self:running(), nil, nil
  if not client then
    client, why, challenge = start(self)
  end
  if not client then
    return nil, why, challenge
  end
  self.client, client.has_changed = client, false
  if #self.names > MANY_TOOLS then
    define(self, nil)
  end
  local tools, problem = client:list("tools/list", "tools")
  if problem then
    client:close()
    return nil, problem.message, problem.challenge
  end
  if self.login then
    self.login:settle()
  end
  local offer = {
    version = CACHE_VERSION,
    tools = tools,
    -- Its tools are of use even if its prompts are broken.
    prompts = client:list("prompts/list", "prompts") or json.array(),
    has_resources = client.capabilities.resources ~= nil,
    instructions = client.instructions,
    login = self.login and self.login.id,
  }
  -- If memory runs out halfway, the next call must ask again, and not make do with some of the tools.
  local has_changed_again = client.has_changed
  client.has_changed = true
  define(self, offer)
  client.has_changed = has_changed_again
  if not moonlet.settings.no_session then
    remember(self, offer)
  end
  return client
end

---@param why string?
---@return string
function Server:blame(why)
  return ('MCP server "%s": %s'):format(self.name, why)
end

---Runs in the task of whoever was refused, and under none of the server's time limits.
---@param self mcp.Server
---@param why string
---@param challenge mcp.Challenge
---@param may_log_in boolean
---@return string? problem nil if there is a new login to try with
local function meet(self, why, challenge, may_log_in)
  local user = require("mcp.oauth.user")
  self.login:note(challenge)
  local is_logged_in, failure = false, nil
  if may_log_in then
    is_logged_in, failure = user.offer(self, challenge)
  end
  if not is_logged_in then
    return self:blame(failure or ("%s; %s"):format(why, user.advice(self, challenge)))
  elseif self.client then
    self.client.has_changed = true
  end
end

---The running server, with its current tools defined. All who need it at once share one start.
---@param limits? { logins: integer } how many it may still offer
---@return mcp.Client?, string?
function Server:connect(limits)
  local client = self:running()
  if self.is_disabled then
    return nil, self:blame("it is disabled; /mcp enable turns it on")
  elseif client and not (client.has_changed or self.updating) then
    return client
  end
  self.updating = self.updating
    or moonlet.spawn(function()
      local _ <close> = moonlet.defer(function()
        self.updating = nil
      end)
      return update(self)
    end, { detached = true })
  local started, why, challenge = self.updating:wait()
  self.problem = not challenge and why or nil
  if not challenge then
    return started, not started and self:blame(why) or nil
  end
  local logins = limits and limits.logins or MAX_LOGINS
  local failure = meet(self, why, challenge, logins > 0)
  if failure then
    return nil, failure
  end
  return self:connect({ logins = logins - 1 })
end

---A request is sent again only if the server refused it unread, for want of its session or of a login.
---@param self mcp.Server
---@param send fun(client: mcp.Client): table?, rpc.Error?
---@return table?, string?
local function attempt(self, send)
  local logins, has_reconnected = MAX_LOGINS, false
  while true do
    local client, why = self:connect({ logins = logins })
    if not client then
      return nil, why
    end
    local result, problem = send(client)
    if problem and problem.is_session_gone and not has_reconnected then
      has_reconnected = true
      client:close()
    elseif problem and problem.challenge then
      why, logins = meet(self, problem.message, problem.challenge, logins > 0), logins - 1
      if why then
        return nil, why
      end
    else
      return result, problem and self:blame(problem.message)
    end
  end
end

---@param method string
---@param params table
---@param options? mcp.RequestOptions
---@return table?, string?
function Server:request(method, params, options)
  return attempt(self, function(client)
    return client:request(method, params, options)
  end)
end

---@param method string
---@param key string
---@return table[]?, string?
function Server:list(method, key)
  return attempt(self, function(client)
    return client:list(method, key)
  end)
end

---Defines a tool with the server's own name. A model may take the server for a tool, and when the set of tools
---changes it is told of the servers that have come or gone.
function Server:open()
  self.entrance = self.entrance
    or moonlet.tool({
      name = self.prefix,
      description = "List this MCP server's tools.",
      readonly = true,
      deferred = true,
      run = function(_, call)
        return require("mcp.tools").introduction(self, call.agent)
      end,
    })
end

function Server:retire()
  self.is_disabled = true
  if self.entrance then
    self.entrance.remove()
  end
  define(self, nil)
  self:stop()
end

function Server:stop()
  if self.updating then
    self.updating:cancel()
  end
  local client = self:running()
  if client then
    client:close()
  end
  if self.login and self.login.renewal then
    self.login.renewal:wait(LAST_RENEWAL_SECONDS)
  end
end

return Server
