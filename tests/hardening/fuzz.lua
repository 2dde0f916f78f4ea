-- /fuzz SUBJECT ROUNDS

local json = moonlet.json

local function pick(list)
  return list[math.random(#list)]
end

local function jumble(pieces, most)
  local parts = {}
  for index = 1, math.random(0, most) do
    parts[index] = pick(pieces)
  end
  return table.concat(parts)
end

local function words(text)
  local list = {}
  for word in text:gmatch("%S+") do
    list[#list + 1] = word
  end
  return list
end

local subjects = {}

function subjects.dotenv()
  local parse = require("secrets.dotenv").parse
  local value = jumble({ "a", " ", "#", "=", "$B", "é", "\\", '"', "\n", "export " }, 6)
  local quoted = pick({ "'" .. value .. "'", '"' .. value:gsub('["\\]', "\\%0"):gsub("\n", "\\n") .. '"' })
  local line = pick({ "", " ", "export " }) .. pick({ "A=", "A = " }) .. quoted .. pick({ "", " # 'note" })
  local file = (pick({ "", "\u{feff}", "# it's\n" }) .. line .. "\nB=b"):gsub("\n", pick({ "\n", "\r\n" }))
  local values = parse(file)
  assert(values.A == value and values.B == "b", file)

  local junk =
    jumble({ "A", "=", '"', "'", "`", "\\", "\n", "\r", " ", "#", "\0", "\xFF\xFE", "export " }, 14)
  for name, text in pairs(parse(junk)) do
    assert(type(name) == "string" and type(text) == "string", junk)
  end
end

local SCALARS = words(
  [["" "a" "\u0000" "\ud83d\ude42" "//" "\\" 0 -0 -0.0 1.0 1e308 5e-324 9223372036854775808 null false]]
)
local SPLINTERS = words([[, : " \ [ ] { } /* */ // 1e999 \ud83d é]])

local function any_json(depth)
  local kind, items = math.random(depth > 0 and 3 or 1), {}
  for index = 1, kind > 1 and math.random(0, 3) or 0 do
    local key = pick({ '"b":', '"a":', '"":', '"1":', '"a\\u0000b":' })
    items[index] = (kind == 3 and key or "") .. any_json(depth - 1)
  end
  return kind == 1 and pick(SCALARS) or (kind == 2 and "[%s]" or "{%s}"):format(table.concat(items, ","))
end

function subjects.json()
  local text = any_json(4)
  local encoded = json.encode((json.decode(text)))
  assert(json.encode((json.decode(encoded))) == encoded, text)
  assert(json.check({ const = json.decode(text) }, (json.decode(encoded))), text)

  local at = math.random(#text)
  local damaged = text:sub(1, at) .. jumble(SPLINTERS, 2) .. text:sub(at + math.random(2))
  local value, why = json.decode(damaged, { lenient = true })
  assert(why and why:find("line %d") or json.encode(value), damaged)
end

local CALL_PIECES = words([[
  {"name":"a","arguments": {"function": {"tool":"a","args":" {} [] } ] [ , " null 1 ``` <tool_call> </tool_call>
  <function=a> </function> <parameter=b> </parameter> [TOOL_CALLS] {"name":"a","input":{}}
]])

function subjects.text_calls()
  local text = jumble(CALL_PIECES, 5)
  for _, call in ipairs(require("recovery.text_calls")(text) or {}) do
    assert(type(call.name) == "string" and json.encode(call.args):find("^{"), text)
  end
end

local NUMBERS = { 0, 1, -1, 3, 0.5, math.maxinteger, math.mininteger, math.huge, 0 / 0 }
local TEXT_PIECES =
  { "a", "é", "\xE8", "\0", "\n", "\r", "\27[", "\b", "(", ")", "*", "[", "\\", "\xFF\xD8\xFF" }
local KEYS =
  { 1, 2, 1.5, true, "type", "text", "seq", "pattern", "prefixes", "messages", "last", "to", "calls" }
local ENTRY_TYPES = words("user reply result prompt mask rewind compaction state usage")

local function anything(depth)
  local kind = math.random(depth > 0 and 7 or 4)
  if kind <= 4 then
    return kind == 1 and pick(NUMBERS)
      or kind == 2 and pick({ true, json.null, print })
      or jumble(TEXT_PIECES, 4)
  end
  local value = {}
  for _ = 1, math.random(0, 3) do
    value[pick(KEYS)] = anything(depth - 1)
  end
  return value
end

---An error is fine. A panic shows on standard error.
function subjects.primitives(agent)
  local text, regex = moonlet.text, moonlet.regex(pick({ "", "(a)|é", "\\b", "(?-u:.)$" }))
  local fn = pick({
    text.clip,
    text.diff,
    text.glob,
    text.masked,
    text.from_base64,
    text.image,
    text.filter(),
    json.encode,
    json.decode,
    json.check,
    json.shape,
    json.unsupported,
    moonlet.regex,
    moonlet.random,
    moonlet.fs.resolve,
  })
  pcall(fn, anything(2), anything(2))
  pcall(pick({ regex.find, regex.match, regex.all }), regex, anything(0), pick(NUMBERS))
  local entry =
    { type = pick(ENTRY_TYPES), text = "a", summary = "a", keep_from = pick(NUMBERS), to = pick(NUMBERS) }
  entry[pick(KEYS)] = math.random(2) == 1 and anything(2) or nil
  pcall(agent.append, agent, entry)
  pcall(agent.entries, agent, anything(1))
end

moonlet.command({
  name = "fuzz",
  run = function(text)
    local subject, rounds = text:match("(%S+) (%d+)")
    local agent = moonlet.agent({ store = false })
    math.randomseed(1)
    for _ = 1, tonumber(rounds) do
      subjects[subject](agent)
    end
    return rounds .. " rounds"
  end,
})
