-- How a host is written in `sandbox_hosts`, and what that covers.

local ADVICE = "write a name, *.NAME or an address, with :PORT if you like, and no scheme or path"

---@class sandbox.Place
---@field host string in lower case, with no brackets and no final dot
---@field port? integer

local patterns = {}

---@param text string such as "a.test", "*.a.test:8080" or "[::1]:80"
---@return sandbox.Place?
function patterns.parse(text)
  text = text:lower():match("^%s*(.-)%s*$")
  local host, rest = text:match("^%[([%x:.]+)%](.*)$")
  if not host then
    host, rest = text:match(text:find(":.*:") and "^([%x:.]+)()$" or "^(%*?[%w._-]+)(.*)$")
    rest = math.type(rest) and "" or rest
  end
  local port = math.tointeger(tonumber((rest or ""):match("^:(%d+)$") or ""))
  local is_port = rest == "" or port and port > 0 and port < 65536
  local is_host = host and (host:find("^%*%.[%w_]") or host:find("^[%w_:]"))
  return is_port and is_host and { host = host:gsub("%.$", ""), port = port } or nil
end

---@param texts string[]
---@return true?, string?
function patterns.check_all(texts)
  for _, text in ipairs(texts) do
    if not patterns.parse(text) then
      return nil, ('"%s" is not a host: %s'):format(text, text == "*" and "use --sandbox-network" or ADVICE)
    end
  end
  return true
end

---@param host string
---@return boolean
function patterns.is_address(host)
  return host:find("^%d+%.%d+%.%d+%.%d+$") ~= nil or host:find(":") ~= nil
end

---@param host string
---@return boolean
function patterns.is_loopback(host)
  return host == "localhost" or host == "::1" or host == "0.0.0.0" or host:find("^127%.%d+%.%d+%.%d+$") ~= nil
end

---@param pattern sandbox.Place
---@param place sandbox.Place
---@return boolean
function patterns.covers(pattern, place)
  local suffix = pattern.host:match("^%*(.*)")
  local is_below = suffix and not patterns.is_address(place.host) and place.host:sub(-#suffix) == suffix
  return (is_below or pattern.host == place.host) and (pattern.port or place.port) == place.port
end

---@param place sandbox.Place
---@return string
function patterns.spell(place)
  if not place.port then
    return place.host
  end
  return (place.host:find(":") and "[%s]:%d" or "%s:%d"):format(place.host, place.port)
end

return patterns
