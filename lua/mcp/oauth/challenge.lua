-- What a server that refuses a request says of the login that it wants: the WWW-Authenticate header.

---@class mcp.Challenge
---@field resource_metadata? string where the server describes itself
---@field scope? string
---@field wants_more? boolean it knows the token, but that allows too little
---@field is_past? boolean the server has taken requests since

local challenge = {}

---@param header string
---@param start integer
---@return string value
---@return integer after
local function read_value(header, start)
  if header:sub(start, start) ~= '"' then
    return header:match("^([^%s,]*)()", start)
  end
  local stop = header:find('["\\]', start + 1)
  while stop and header:sub(stop, stop) == "\\" do
    stop = header:find('["\\]', stop + 2)
  end
  stop = stop or #header + 1
  return header:sub(start + 1, stop - 1):gsub("\\(.)", "%1"), stop + 1
end

---A header may hold several challenges, and only the lack of "=" tells a scheme from a parameter.
---@param header string
---@return table<string, string> parameters of the first Bearer challenge, with lower-case names
function challenge.parse(header)
  local parameters, scheme, position = {}, nil, 1
  while true do
    local word, equals, after = header:match("^[%s,]*([^%s,=]*)%s*(=?)%s*()", position)
    word, position = word:lower(), after
    if equals == "=" then
      local value
      value, position = read_value(header, after)
      parameters[word] = parameters[word] or scheme == "bearer" and value or nil
    elseif scheme ~= "bearer" then
      scheme = word
    else
      return parameters
    end
    if position > #header then
      return parameters
    end
  end
end

---@param response moonlet.Response with the status 401 or 403
---@return mcp.Challenge? challenge nil if no login would help
function challenge.of(response)
  local given = challenge.parse(response.headers["www-authenticate"] or "")
  local wants_more = given.error == "insufficient_scope"
  if wants_more or response.status == 401 then
    local scope = require("mcp.oauth.scopes").join(given.scope)
    return { resource_metadata = given.resource_metadata, scope = scope, wants_more = wants_more }
  end
end

return challenge
