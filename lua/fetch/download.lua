-- One GET for a tool, bounded in size and time.

local MAX_BYTES = 5 * 1024 * 1024
local TIMEOUT = 60

---@class fetch.Download
---@field status integer
---@field headers table<string, string>
---@field type string its content type, in lower case
---@field body string
---@field cut? string why the body is not whole

---@param response moonlet.Response
---@param deadline number
---@return string body
---@return string? cut why it is not whole
local function read_body(response, deadline)
  local body, cut = response:read(MAX_BYTES, math.max(deadline - moonlet.now(), 0))
  if cut then
    -- What had arrived is still in the stream.
    body = response:read(nil, 0)
  elseif body and #body == MAX_BYTES then
    local more
    more, cut = response:read(nil, math.max(deadline - moonlet.now(), 0))
    cut = more and "it is over the limit of 5 MiB" or cut
  end
  return body or "", cut == "timeout" and ("it took over %d s"):format(TIMEOUT) or cut
end

---@param address string
---@param headers table<string, string>
---@param call moonlet.Call
---@return fetch.Download?, string?
return function(address, headers, call)
  local deadline = moonlet.now() + TIMEOUT
  headers["accept-encoding"] = "gzip"
  local response <close>, why =
    moonlet.http({ url = address, headers = headers, timeout = TIMEOUT, call = call })
  if not response then
    return nil, why
  end
  local encoding = response.headers["content-encoding"] or "identity"
  if encoding ~= "identity" and response.status // 100 == 2 then
    return nil, ("the server sent %s, which moonlet can't unpack"):format(encoding)
  end
  local body, cut = "", nil
  if response.status // 100 ~= 3 then
    body, cut = read_body(response, deadline)
  end
  return {
    status = response.status,
    headers = response.headers,
    type = (response.headers["content-type"] or ""):lower(),
    body = body,
    cut = cut,
  }
end
