-- Scopes: the words that say what a login allows.

local lists = require("std.lists")
local rpc = require("std.rpc")

local scopes = {}

---Each scope once. What is not printable ASCII is no scope.
---@param ... any texts of scopes with spaces between them, or lists of such texts
---@return string? scope nil if there is none
function scopes.join(...)
  local words, seen = {}, {}
  for index = 1, select("#", ...) do
    local source = select(index, ...)
    for _, text in ipairs(type(source) == "table" and source or { source }) do
      for word in (rpc.string(text) or ""):gmatch("%S+") do
        words[#words + 1] = not (seen[word] or word:find("[^!-~]")) and word or nil
        seen[word] = true
      end
    end
  end
  return words[1] and table.concat(words, " ")
end

---What to ask for: the least that will do, without losing what an earlier login had.
---@param authority mcp.Authority
---@param options mcp.OAuthOptions
---@param challenge mcp.Challenge
---@param earlier? string
---@return string?
function scopes.choose(authority, options, challenge, earlier)
  local scope = scopes.join(options.scopes)
  if not scope or challenge.wants_more then
    scope = scopes.join(scope, earlier, challenge.scope) or authority.resource_scope
  end
  -- Some servers give a refresh token only for this. Alone, it would take the place of their default scopes.
  local can_stay = not options.grantType and lists.set(authority.scope or "").offline_access
  return scope and scopes.join(scope, can_stay and "offline_access")
end

return scopes
