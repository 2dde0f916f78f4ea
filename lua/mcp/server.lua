-- One configured server: started when it is needed, with what it offers cached between runs.

local config = require("mcp.config")

local json = moonlet.json

local CACHE_VERSION = 1
local CACHE_SECONDS = 24 * 3600
local MAX_PREFIX_BYTES, MAX_NAME_BYTES = 40, 64
---A longer list of tools is let go before the next is asked for, since there may be no room for both.
local MANY_TOOLS = 500

---@class mcp.Offer
---@field version integer
---@field tools table[]
---@field prompts table[]
---@field has_resources boolean
---@field instructions? string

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
  return ("%s/mcp/%s.json"):format(moonlet.paths.state, self.key)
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

---@return mcp.Client?
function Server:running()
  return self.client and not self.client.peer.ended and self.client or nil
end

---@param self mcp.Server
---@return mcp.Client?, string?
local function start(self)
  local kind = self.definition.type
  if kind == "sse" or kind == "ws" then
    return nil, ('its type is "%s", but moonlet speaks only stdio and Streamable HTTP'):format(kind)
  end
  local definition, why = config.expand(self.definition, self.origin)
  why = why or require("mcp.project").objection(self)
  if why or not definition then
    return nil, why
  end
  return require("mcp.client").connect(self.name, definition)
end

---@param self mcp.Server
---@param offer mcp.Offer
local function remember(self, offer)
  local folder = moonlet.paths.state .. "/mcp"
  for _, name in ipairs(moonlet.fs.list(folder) or {}) do
    if not is_fresh(folder .. "/" .. name) then
      moonlet.fs.remove(folder .. "/" .. name)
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
---@return mcp.Client?, string?
local function update(self)
  local client, why = self:running(), nil
  if not client then
    client, why = start(self)
  end
  if not client then
    return nil, why
  end
  self.client, client.has_changed = client, false
  if #self.names > MANY_TOOLS then
    define(self, nil)
  end
  local tools, problem = client:list("tools/list", "tools")
  if problem then
    client:close()
    return nil, problem.message
  end
  local offer = {
    version = CACHE_VERSION,
    tools = tools,
    -- Its tools are of use even if its prompts are broken.
    prompts = client:list("prompts/list", "prompts") or json.array(),
    has_resources = client.capabilities.resources ~= nil,
    instructions = client.instructions,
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

---The running server, with its current tools defined. All who need it at once share one start.
---@return mcp.Client?, string?
function Server:connect()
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
  client, self.problem = self.updating:wait()
  return client, not client and self:blame(self.problem) or nil
end

---A request is sent twice only if the server refused it unread, for want of its session.
---@param method string
---@param params table
---@param options? mcp.RequestOptions
---@param is_retry? boolean
---@return table?, string?
function Server:request(method, params, options, is_retry)
  local client, why = self:connect()
  if not client then
    return nil, why
  end
  local result, problem = client:request(method, params, options)
  if problem and problem.is_session_gone and not is_retry then
    client:close()
    return self:request(method, params, options, true)
  end
  return result, problem and self:blame(problem.message)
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
end

return Server
