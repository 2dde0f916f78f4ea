-- As much HTTP/1.1 as a browser needs: one request a connection, bounded in size and time.

local MAX_HEAD_BYTES = 16 * 1024
local MIB = 1024 * 1024
local REQUEST_SECONDS = 10
local LINGER_SECONDS = 2
local REASONS = {
  [200] = "OK",
  [400] = "Bad Request",
  [401] = "Unauthorized",
  [403] = "Forbidden",
  [404] = "Not Found",
  [405] = "Method Not Allowed",
  [408] = "Request Timeout",
  [409] = "Conflict",
  [411] = "Length Required",
  [413] = "Content Too Large",
  [429] = "Too Many Requests",
  [431] = "Request Header Fields Too Large",
  [500] = "Internal Server Error",
  [503] = "Service Unavailable",
}
local ALWAYS = table.concat({
  "Connection: close",
  "Cache-Control: no-store",
  "Referrer-Policy: no-referrer",
  "X-Content-Type-Options: nosniff",
  "Cross-Origin-Resource-Policy: same-origin",
  "Cross-Origin-Opener-Policy: same-origin",
}, "\r\n")

---@class front.Request
---@field method string
---@field path string
---@field query table<string, string>
---@field headers table<string, string> with lower-case names; repeated ones are joined by commas
---@field deadline number

---@class front.Refusal
---@field status integer
---@field error string

local http = {}

---@param status integer
---@param why string
---@return nil
---@return front.Refusal
function http.refuse(status, why)
  return nil, { status = status, error = why }
end

---@param why? string
---@return nil
---@return front.Refusal
local function unfinished(why)
  if why == "timeout" then
    return http.refuse(408, ("the request took over %d s to arrive"):format(REQUEST_SECONDS))
  end
  return http.refuse(400, "the request ends early")
end

---@param stream moonlet.Stream
---@param deadline number
---@return string[]? lines
---@return front.Refusal?
local function read_lines(stream, deadline)
  local lines, size = {}, 0
  stream.limit = MAX_HEAD_BYTES
  repeat
    local line, why = stream:read("line", math.max(deadline - moonlet.now(), 0))
    size = size + #(line or "") + 2
    if size > MAX_HEAD_BYTES or (why or ""):find("limit") then
      return http.refuse(431, ("the headers are over the limit of %d bytes"):format(MAX_HEAD_BYTES))
    elseif not line then
      return unfinished(why)
    end
    lines[#lines + 1] = line ~= "" and line or nil
  until line == ""
  return lines
end

---Leaves the body unread, so that a stranger's is never gathered.
---@param stream moonlet.Stream
---@return front.Request?, front.Refusal?
function http.read_head(stream)
  local deadline = moonlet.now() + REQUEST_SECONDS
  local lines, refusal = read_lines(stream, deadline)
  if not lines then
    return nil, refusal
  end
  local method, target = (lines[1] or ""):match("^(%u+) (/%g*) HTTP/1%.[01]$")
  if not method then
    return http.refuse(400, "the request line is not HTTP/1.1")
  end
  local headers = {}
  for index = 2, #lines do
    local name, value = lines[index]:match("^([%w!#$%%&'*+.^_`|~-]+):([^\0\r]*)$")
    if not name then
      return http.refuse(400, ("line %d of the request is not a header"):format(index))
    end
    name, value = name:lower(), value:match("%S.*%f[%s\0]") or ""
    headers[name] = headers[name] and headers[name] .. ", " .. value or value
  end
  local path, query = target:match("^[^?]*"), require("front.query").decode(target:match("%?(.*)") or "")
  return { method = method, path = path, query = query, headers = headers, deadline = deadline }
end

---@param stream moonlet.Stream
---@param request front.Request
---@param max_mib? integer by default 1
---@return string?, front.Refusal?
function http.read_body(stream, request, max_mib)
  max_mib = max_mib or 1
  local length = tonumber((request.headers["content-length"] or "0"):match("^%d+$") or "")
  if request.headers["transfer-encoding"] then
    return http.refuse(411, "send the body with a Content-Length")
  elseif not length then
    return http.refuse(400, "the Content-Length is not one number")
  elseif length > max_mib * MIB then
    return http.refuse(
      413,
      ("that is over the limit of %d MiB; put it in a file, and name the file"):format(max_mib)
    )
  elseif length == 0 then
    return ""
  end
  stream.limit = 2 * max_mib * MIB
  local body, why = stream:read(math.tointeger(length), math.max(request.deadline - moonlet.now(), 0))
  if #(body or "") < length then
    return unfinished(why)
  end
  return body
end

---@param stream moonlet.Stream
---@param response { status?: integer, type: string, body?: string, policy?: string } with no body, one follows
function http.respond(stream, response)
  local status = response.status or 200
  stream:write(table.concat({
    ("HTTP/1.1 %d %s\r\n%s\r\n"):format(status, REASONS[status], ALWAYS),
    ("Content-Type: %s; charset=utf-8\r\n"):format(response.type),
    "Content-Security-Policy: default-src 'none'; frame-ancestors 'none'",
    response.policy and "; " .. response.policy or "",
    response.body and "\r\nContent-Length: " .. #response.body or "",
    "\r\n\r\n",
    response.body or "",
  }))
end

---To close with bytes unread would reset the connection, and the client could lose the response.
---@param stream moonlet.Stream
function http.finish(stream)
  stream:shutdown()
  stream:flush()
  local deadline = moonlet.now() + LINGER_SECONDS
  repeat
    local chunk = stream:read(nil, math.max(deadline - moonlet.now(), 0))
  until not chunk or moonlet.now() >= deadline
end

return http
