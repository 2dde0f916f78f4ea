-- Logins as the user meets them: /mcp login and /mcp logout, the state in /mcp, and the offer to log in now.

local Login = require("mcp.oauth.login")
local config = require("mcp.config")
local excerpt = require("mcp.excerpt")
local scopes = require("mcp.oauth.scopes")

local user = {}

---@param challenge mcp.Challenge
---@return string
local function describe(challenge)
  if not challenge.wants_more then
    return "needs a login"
  end
  return "needs a wider login" .. (challenge.scope and (" (%s)"):format(excerpt(challenge.scope)) or "")
end

---@param server mcp.Server
---@param challenge mcp.Challenge
---@return string
function user.advice(server, challenge)
  local name = server.name:find("^%w[%w_.-]*$") and server.name or server.prefix:sub(#"mcp__" + 1)
  -- A shell's moonlet does not know an editor's servers.
  local command = (server.origin == "editor" and "/mcp login " or "moonlet /mcp login ") .. name
  -- A server that takes a key refuses a wrong one with the same status, but names no metadata.
  local may_take_key = not (challenge.resource_metadata or challenge.wants_more or assert(server.login).grant)
  return ("it %s: run `%s`"):format(describe(challenge), command)
    .. (may_take_key and '; if it takes a key instead, check its "headers"' or "")
end

---@param server mcp.Server
---@return string?
function user.status(server)
  local address = config.address(server.definition, server.origin)
  local login = server.login or address and Login.new(address, server)
  if not login then
    return nil
  end
  local need, why = login:need(), not login.renewal and login:load()
  return need and not need.is_past and describe(need)
    or why and "its login can't be read: " .. why
    or login.grant and (login.grant.access_token and "logged in" or describe({}))
end

---@param server mcp.Server
---@return mcp.Login?, string?
local function login_of(server)
  if not server.definition.url then
    return nil, "it is a program, and only a server with a URL has a login"
  end
  local definition, why = config.expand(server.definition, server.origin)
  if not definition then
    return nil, why
  elseif not server.login then
    server.login, why = Login.new(definition.url, server)
  end
  return server.login, why
end

---@param server mcp.Server
---@return string?, string?
function user.log_in(server)
  local login, why = login_of(server)
  if not login or server.is_disabled then
    return nil, why and server:blame(why) or select(2, server:connect())
  end
  -- A refusal says where the server's metadata is, and which scopes it wants. An earlier one may know of more.
  local noted = login:need()
  server:connect({ logins = 0 })
  local challenge = noted and noted.wants_more and noted or login:need() or noted
  local place, problem = require("mcp.oauth.authorize")(login, server.name, challenge)
  if not place then
    if challenge and challenge.wants_more then
      -- A scope that this user can't have must not stand in the way of every later login.
      login:note(nil)
    end
    return nil, server:blame(problem)
  end
  server:stop()
  server:forget()
  local client, refusal = server:connect({ logins = 1 })
  if not client then
    return nil, "the login is stored, but the server does not start. " .. refusal
  end
  return ('Logged in to "%s". The login is stored in %s.'):format(server.name, place)
end

---@param server mcp.Server
---@return string?, string?
function user.log_out(server)
  local login, why = login_of(server)
  if not login then
    return nil, server:blame(why)
  end
  server:stop()
  server:forget()
  local grant, problem = login:discard()
  if not grant then
    return not problem and ('You were not logged in to "%s".'):format(server.name) or nil, problem
  end
  problem = login:prepare() or require("mcp.oauth.tokens").revoke(login, grant)
  if problem then
    warn(server:blame("its tokens are deleted here, but could not be revoked: " .. problem))
  end
  return ('Logged out of "%s".'):format(server.name)
end

---@param server mcp.Server
---@param login mcp.Login
---@param challenge mcp.Challenge
---@return boolean
local function agrees(server, login, challenge)
  local wish = challenge.wants_more and challenge.scope or ""
  if not moonlet.term.interactive or login.declined[wish] then
    return false
  end
  local question = ('The MCP server "%s" at %s %s. Log in now?'):format(
    server.name,
    login.url.host,
    describe(challenge)
  )
  local is_yes = moonlet.call("ask", { kind = "confirm", question = question }).text == "yes"
  login.declined[wish] = not is_yes or nil
  return is_yes
end

---Logs in, if the user agrees or is not needed. All who were refused at once share one question.
---@param server mcp.Server
---@param challenge mcp.Challenge
---@return any is_logged_in
---@return string? why a login failed
function user.offer(server, challenge)
  local login = assert(server.login)
  local asked = login.grant and login.grant.scope
  if challenge.wants_more and login.grant and scopes.join(asked, challenge.scope) == asked then
    -- To ask for the same again would get the same.
    return false
  end
  local _ <close> = not login.offer and moonlet.defer(function()
    login.offer = nil
  end)
  login.offer = login.offer
    or moonlet.spawn(function()
      if login.written.grantType or agrees(server, login, challenge) then
        return require("mcp.oauth.authorize")(login, server.name, challenge)
      end
    end)
  return login.offer:wait()
end

return user
