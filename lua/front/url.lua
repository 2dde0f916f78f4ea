-- Reading URLs strictly, so that the host which is judged is the host which is reached.

---@class front.Url
---@field text string the whole, without its fragment
---@field origin string
---@field host string
---@field path string

---What may not stand in a path or a query as it is.
local UNSAFE = '[%c "<>\\^`{|}\x80-\xFF]'

local url = {}

---@param text string
---@param unsafe? string a pattern for the bytes to escape; by default, all that can't be in a query's value
---@return string
function url.escape(text, unsafe)
  return (text:gsub(unsafe or "[^%w._~-]", function(char)
    return ("%%%02X"):format(char:byte())
  end))
end

---@param path string
---@return string
local function without_dots(path)
  if path:find("/%.%.?$") then
    path = path .. "/"
  end
  local segments = {}
  for segment in path:gmatch("/([^/]*)") do
    if segment == ".." then
      table.remove(segments)
    elseif segment ~= "." then
      segments[#segments + 1] = segment
    end
  end
  return "/" .. table.concat(segments, "/")
end

---@param text string
---@return front.Url?, string?
function url.parse(text)
  local scheme, authority, path, query = text:match("^%s*(%a+)://([^/?#]*)([^?#]*)([^#]*)")
  scheme = scheme and scheme:lower()
  if scheme ~= "http" and scheme ~= "https" then
    return nil, ("%s is not an http:// or https:// URL"):format(text)
  end
  local name = authority:lower():gsub(":%d+$", "")
  local host = name:match("^[%w._-]+$") or name:match("^%[([%x:.]+)%]$")
  if not host then
    return nil, ("%s: the host must be a plain ASCII name or address, with no user or password"):format(text)
  end
  local origin = scheme .. "://" .. authority:lower()
  path = url.escape(without_dots(path), UNSAFE)
  return { text = origin .. path .. url.escape(query, UNSAFE), origin = origin, host = host, path = path }
end

---@param base front.Url
---@param reference string a link or a redirect, which may be relative
---@return front.Url?, string?
function url.follow(base, reference)
  local prefix
  if reference:find("^%a[%w+.-]*:") then
    prefix = ""
  elseif reference:find("^//") then
    prefix = base.origin:match("^%a+:")
  elseif reference:find("^/") then
    prefix = base.origin
  elseif reference:find("^%?") then
    prefix = base.origin .. base.path
  elseif reference:find("^[^#]") then
    prefix = base.origin .. base.path:match("^.*/")
  else
    prefix = base.text
  end
  return url.parse(prefix .. reference)
end

return url
