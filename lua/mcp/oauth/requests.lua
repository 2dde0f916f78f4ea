-- The requests of a login. Their addresses come from the server, so each is judged before it is used.

local excerpt = require("mcp.excerpt")
local lists = require("std.lists")
local origin = require("mcp.origin")
local rpc = require("std.rpc")
local url = require("front.url")

local SECONDS = 30
local MAX_BYTES = 256 * 1024
local MAX_REDIRECTS = 3

---@class mcp.Reply
---@field status integer
---@field fields? table its body, if that is JSON
---@field location? string

local requests = {}

---@param address front.Url
---@return any
local function is_loopback(address)
  return address.host == "localhost" or address.host == "::1" or address.host:find("^127%.%d+%.%d+%.%d+$")
end

---@param text string
---@param server? front.Url that named the address
---@return front.Url?, string?
function requests.secure_url(text, server)
  local address = url.parse(text)
  if
    address and (address.origin:find("^https:") or is_loopback(address) and is_loopback(server or address))
  then
    return address
  end
  return nil, ("a login needs a plain https address, and %s is none"):format(excerpt(text))
end

---@param address front.Url
---@return "public"|"private"|"proxied"|nil place nil if it can't be found
local function place_of(address)
  local route = moonlet.route(address.origin)
  if not (route and route.addresses[1]) then
    return route and "proxied"
  end
  return lists.find(route.addresses, function(one)
    return one.is_public
  end) and "public" or "private"
end

---@param login mcp.Login
---@param text string
---@param request? { headers: table<string, string>, body: string }
---@return mcp.Reply?, string?
function requests.send(login, text, request)
  local address, why = requests.secure_url(text, login.url)
  if not address then
    return nil, why
  end
  -- A server on the internet must not have us call what only this machine can reach.
  local is_guarded = origin(address) ~= origin(login.url)
    and not login.options.authServerMetadataUrl
    and place_of(login.url) ~= "private"
  local place = is_guarded and place_of(address)
  if place == "private" then
    local advice = 'if you trust that, name its metadata as "authServerMetadataUrl" under "oauth"'
    return nil, ("it points to %s, which is a private address; %s"):format(address.origin, advice)
  end
  local headers = request and request.headers or {}
  headers.accept = "application/json"
  local response <close>, failure = moonlet.http({
    url = address.text,
    headers = headers,
    body = request and request.body,
    timeout = SECONDS,
    public_only = is_guarded and place ~= "proxied",
  })
  if not response then
    return nil, failure
  end
  response.limit = MAX_BYTES
  local body, cut = response:read("all", SECONDS)
  if cut then
    return nil, ("the answer of %s could not be read: %s"):format(address.origin, cut)
  end
  local fields = moonlet.json.decode(body or "")
  fields = type(fields) == "table" and fields or nil
  return { status = response.status, fields = fields, location = response.headers.location }
end

---@param login mcp.Login
---@param text string
---@return table? document nil, with no reason, if there is none at this address
---@return string? why
function requests.document(login, text)
  for _ = 0, MAX_REDIRECTS do
    local reply, why = requests.send(login, text)
    if not reply then
      return nil, why
    elseif reply.status >= 500 then
      return nil, ("%s answered HTTP %d"):format(excerpt(text), reply.status)
    end
    local moved = reply.status // 100 == 3
      and reply.location
      and url.follow(assert(url.parse(text)), reply.location)
    if not moved then
      return reply.status == 200 and reply.fields or nil
    end
    text = moved.text
  end
  return nil, ("%s is over the limit of %d redirects"):format(excerpt(text), MAX_REDIRECTS)
end

---@param fields? table of an answer that is an OAuth error
---@param status? integer
---@return string
function requests.complaint(fields, status)
  local code, details = rpc.string(rpc.table(fields).error), rpc.string(rpc.table(fields).error_description)
  return excerpt((code or ("HTTP %s"):format(status)) .. (details and ": " .. details or ""))
end

return requests
