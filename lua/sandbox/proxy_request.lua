-- One connection to the sandbox's proxy: a tunnel, or a single plain request.
--
-- A second request could name another host, and the user's own proxy would follow it. So none is passed on.

local hosts = require("sandbox.hosts")
local lists = require("std.lists")
local patterns = require("sandbox.host_patterns")
local ports = require("sandbox.ports")
local relay = require("sandbox.relay")

local MAX_HEAD_BYTES = 64 * 1024
local HEAD_SECONDS = 60
local PIECE_BYTES = 32 * 1024
---Meant for us, or written anew.
local NOT_PASSED_ON = lists.set(
  "connection content-length host keep-alive proxy-authorization proxy-connection transfer-encoding"
)

---@class sandbox.Request
---@field method string
---@field place sandbox.Place
---@field path? string nil for a tunnel
---@field headers string[] as lines
---@field length? integer
---@field is_chunked? boolean

---@param stream moonlet.Stream
---@param timeout? number for each line
---@return string[]? lines
local function read_head(stream, timeout)
  local lines, size = {}, 0
  stream.limit = MAX_HEAD_BYTES
  while true do
    local line = stream:read("line", timeout)
    size = size + #(line or "")
    if not line or size > MAX_HEAD_BYTES or line:find("[\0\r]") then
      return nil
    elseif line == "" then
      return lines
    end
    lines[#lines + 1] = line
  end
end

---@param lines string[]
---@return sandbox.Request?
local function parse(lines)
  local method, target = (lines[1] or ""):match("^(%u+) (%S+) HTTP/1%.[01]$")
  local authority, path = target, nil
  if method ~= "CONNECT" then
    authority, path = (target or ""):match("^[hH][tT][tT][pP]://([^/?#]+)(.*)$")
  end
  local place = authority and not authority:find("*", 1, true) and patterns.parse(authority)
  if not place then
    return nil
  end
  place.port = place.port or path and 80 or 443
  local request = { method = method, place = place, path = path and path:gsub("^/?", "/"), headers = {} }
  for index = 2, #lines do
    local name, value = lines[index]:lower():match("^([%w_.-]+):%s*(.*)$")
    if not name then
      return nil
    end
    request.length = name == "content-length" and math.tointeger(tonumber(value:match("^%d+")))
      or request.length
    request.is_chunked = request.is_chunked or name == "transfer-encoding"
    request.headers[#request.headers + 1] = not NOT_PASSED_ON[name] and lines[index] or nil
  end
  return request
end

---@param client moonlet.Stream
---@param status string
---@param text string
local function answer(client, status, text)
  local form =
    "HTTP/1.1 %s\r\ncontent-type: text/plain\r\ncontent-length: %d\r\nconnection: close\r\n\r\n%s\n"
  client:write(form:format(status, #text + 1, text))
  client:flush(HEAD_SECONDS)
end

---@param route moonlet.Route
---@param port integer
---@return moonlet.Stream?, string?
local function connect(route, port)
  local proxy = route.proxy
  if proxy and proxy.scheme ~= "http" then
    return nil, "the sandbox can use only an http:// proxy, and yours is " .. proxy.scheme
  elseif proxy then
    return moonlet.connect({ host = proxy.host, port = proxy.port })
  end
  local server, why
  -- By address, since the name may lead elsewhere at a second look-up.
  for _, address in ipairs(route.addresses) do
    if not server then
      server, why = moonlet.connect({ host = address.ip, port = port })
    end
  end
  return server, why
end

---@param request sandbox.Request
---@param proxy? { login?: string } the user's, if the request goes there
---@return string
local function head_of(request, proxy)
  local place = request.place
  local authority = patterns.spell(place):gsub(request.path and ":80$" or "^$", "")
  local target = not request.path and authority or (proxy and "http://" .. authority or "") .. request.path
  local lines = { ("%s %s HTTP/1.1"):format(request.method, target), "Host: " .. authority }
  lists.extend(lines, request.headers)
  lines[#lines + 1] = proxy
    and proxy.login
    and "Proxy-Authorization: Basic " .. moonlet.text.base64(proxy.login)
  if request.path then
    lines[#lines + 1] = "Connection: close"
    lines[#lines + 1] = request.is_chunked and "Transfer-Encoding: chunked"
      or request.length and "Content-Length: " .. request.length
  end
  return table.concat(lines, "\r\n") .. "\r\n\r\n"
end

---@param client moonlet.Stream
---@param server moonlet.Stream
---@param count integer
---@return boolean is_whole
local function pass_bytes(client, server, count)
  while count > 0 do
    local piece = client:read(math.min(count, PIECE_BYTES))
    if not (piece and server:write(piece)) then
      return false
    end
    count = count - #piece
  end
  return true
end

---@param client moonlet.Stream
---@param server moonlet.Stream
---@param request sandbox.Request
---@return boolean is_whole
local function pass_body(client, server, request)
  while request.is_chunked do
    local digits = (client:read("line") or ""):match("^%x+")
    local size = digits and #digits < 12 and tonumber(digits, 16)
    if not (size and server:write(("%x\r\n"):format(size)) and pass_bytes(client, server, size)) then
      return false
    end
    server:write("\r\n")
    if size == 0 then
      return read_head(client) ~= nil
    end
    client:read("line")
  end
  return pass_bytes(client, server, request.length or 0)
end

---The client is told that the connection serves no second request.
---@param client moonlet.Stream
---@param server moonlet.Stream
---@return boolean is_passed
local function pass_response_head(client, server)
  repeat
    local lines = lists.filter(read_head(server) or {}, function(line)
      return not (line:lower():find("^[%l-]*connection:") or line:lower():find("^keep%-alive:"))
    end)
    local is_final = not (lines[1] or ""):find("^%S+ 1")
    lines[#lines + 1] = lines[1] and is_final and "Connection: close" or nil
    if not (lines[1] and client:write(table.concat(lines, "\r\n") .. "\r\n\r\n")) then
      return false
    end
  until is_final
  return true
end

---@param client moonlet.Stream
---@param server moonlet.Stream
---@param request sandbox.Request
local function exchange(client, server, request)
  local upward = moonlet.spawn(function()
    -- What comes after the body is dropped.
    local is_open = pass_body(client, server, request)
    while is_open do
      is_open = client:read() ~= nil
    end
    server:shutdown()
  end)
  if pass_response_head(client, server) then
    relay.pour(server, client)
  end
  upward:cancel()
end

---@param client moonlet.Stream
---@param server moonlet.Stream
---@param has_proxy boolean
local function tunnel(client, server, has_proxy)
  local status = has_proxy and ((read_head(server) or {})[1] or ""):match("^HTTP/%S+ (%d+)")
    or not has_proxy and "200"
  if not (status and status:find("^2")) then
    return answer(client, "502 Bad Gateway", ("The user's proxy answered %s."):format(status or "nothing"))
  end
  client:write("HTTP/1.1 200 Connected\r\n\r\n")
  relay.join(client, server)
end

---@param client moonlet.Stream
---@param own_port integer the proxy's
return function(client, own_port)
  local request = parse(read_head(client, HEAD_SECONDS) or {})
  if not request then
    return answer(
      client,
      "400 Bad Request",
      "This is the proxy of moonlet's sandbox. It takes CONNECT and http://."
    )
  end
  local place = request.place
  local is_inside = patterns.is_loopback(place.host) and place.port ~= own_port
  local found, route, why, is_fault =
    is_inside and ports.connect_inside(place.port, place.host) or nil, nil, nil, nil
  if not found then
    route, why, is_fault = hosts.route(place, request.path and "http" or "https")
  end
  if route then
    found, why = connect(route, place.port)
  end
  local server <close> = found
  if not server then
    return answer(
      client,
      (route or is_fault) and "502 Bad Gateway" or "403 Refused by the sandbox",
      why or ""
    )
  end
  local proxy = route and route.proxy
  if proxy or request.path then
    server:write(head_of(request, proxy))
  end
  if request.path then
    exchange(client, server, request)
  else
    tunnel(client, server, proxy ~= nil)
  end
end
