-- luacheck: read globals test

local parse = require("mcp.oauth.challenge").parse

local encode = moonlet.json.encode

local ROUNDS = 2000
local PIECES = { '"', "\\", ",", "=", " ", "\t", "a", "é", "Bearer ", "scope=", "\0" }
local OTHERS = { "", 'Basic realm="Bearer scope=x, y"', "Negotiate YWJj==", "NTLM", "DPoP scope=other" }

local function pick(list)
  return list[math.random(#list)]
end

local function noise()
  local parts = {}
  for index = 1, math.random(0, 12) do
    parts[index] = pick(PIECES)
  end
  return table.concat(parts)
end

test("the parameters of a Bearer challenge come back, whatever stands around it", function()
  math.randomseed(1)
  for _ = 1, ROUNDS do
    local expected, written = {}, {}
    for _, name in ipairs({ "scope", "Error", "resource_metadata" }) do
      local value = pick({ noise(), "https://a.invalid/b?c=d", false })
      if value then
        local is_bare = value:find("^https") and pick({ true, false })
        local spelled = is_bare and value or '"' .. value:gsub('["\\]', "\\%0") .. '"'
        expected[name:lower()], written[#written + 1] = value, name .. pick({ "=", " = " }) .. spelled
      end
    end
    local ours = pick({ "Bearer ", "bearer  " }) .. table.concat(written, pick({ ",", ", ", " , ," }))
    local header = table.concat({ pick(OTHERS), ours, pick(OTHERS) }, ", ")
    assert(encode(parse(header)) == encode(expected), header)
  end
end)

test("any header gives only text that it holds", function()
  math.randomseed(2)
  for _ = 1, ROUNDS do
    local header = noise() .. noise()
    for name, value in pairs(parse(header)) do
      assert(header:find("Bearer") and header:lower():find(name, 1, true) and #value < #header, header)
    end
  end
end)
