local front_matter = require("std.front_matter")
local json = moonlet.json

local checks = {}

local function same(actual, expected, input)
  local got, wanted = json.encode({ actual }), json.encode({ expected })
  assert(got == wanted, ("%q gave %s, not %s"):format(input, got, wanted))
end

local function pick(list)
  return list[math.random(#list)]
end

local function jumble(pieces, most, separator)
  local parts = {}
  for index = 1, math.random(most) do
    parts[index] = pick(pieces)
  end
  return table.concat(parts, separator)
end

function checks.forms()
  for written, fields in pairs({
    ["name: a # why\nmodel:\tb  "] = { name = "a", model = "b" },
    ["# a comment\nname : a\n# another\n\nColor: #fff"] = { name = "a", color = "" },
    ["description: Use when: issue #4, or \\n"] = { description = "Use when: issue #4, or \\n" },
    ['description: "say \\"hi\\"" # c'] = { description = 'say "hi"' },
    ["description: 'it''s'"] = { description = "it's" },
    ['description: "a" or "b"'] = { description = '"a" or "b"' },
    ["description: >-\n  a\n  b\n\n  c\nname: n"] = { description = "a b\nc", name = "n" },
    ["description: |\n  a\n    b"] = { description = "a\n  b" },
    ["description:\n  Use: this\n  one"] = { description = "Use: this one" },
    ["description: a\nContext: b\nuser: c\n<x>\ncontext: fork"] = {
      description = "a Context: b user: c <x>",
      context = "fork",
    },
    ["description: a\nModel: b\nTools: c"] = { description = "a", model = "b", tools = "c" },
    ["description: see\nhttps://a.b"] = { description = "see https://a.b" },
    ["argument-hint: [x] [y]"] = { argument_hint = "[x] [y]" },
    ['tools: [a, "b, c", Bash(x, y)] # c'] = { tools = { "a", "b, c", "Bash(x, y)" } },
    ['allowed-tools:\n  [\n    "a",\n    "b",\n  ]'] = { allowed_tools = { "a", "b" } },
    ["disallowedTools:\n- a\n  # c\n- 'b' # d"] = { disallowed_tools = { "a", "b" } },
    ["tools:\u{A0}[a,\u{A0}b]"] = { tools = { "a", "b" } },
    ["tools: []"] = { tools = {} },
    ["metadata:\n  owner: me\n  v: '1'"] = { metadata = { owner = "me", v = "1" } },
  }) do
    local parsed, body = front_matter.parse("---\n" .. written .. "\n---\nBody\n---\nmore\n")
    same(parsed, fields, written)
    same(body, "Body\n---\nmore", written)
  end
  same({ front_matter.parse("Only: text\n---\n") }, { {}, "Only: text\n---" }, "no front matter")
  same({ front_matter.parse("---\n---") }, { {}, "" }, "empty front matter")
  assert(select(2, front_matter.parse("---\nname: a\n----\n")):find("never closed"))
  same(front_matter.list("Read, Bash(git log:*) Grep"), { "Read", "Bash(git log:*)", "Grep" }, "a list")
  same({ front_matter.flag("Yes"), front_matter.flag("off") }, { true, false }, "flags")
end

function checks.round_trip()
  local words = { "a", "é", "日本", "b:", "c#", "it's", 'x"y', "\\n", "[z]", "(", "%1", "$0", "-", "---x" }
  local styles = {
    function(text)
      return " " .. text
    end,
    function(text)
      return ' "' .. text:gsub('["\\]', "\\%0") .. '"'
    end,
    function(text)
      return " '" .. text:gsub("'", "''") .. "'  # note"
    end,
    function(text)
      return " >-\n  " .. text:gsub(" ", "\n  ")
    end,
    function(text)
      return " |\n\t" .. text
    end,
    function(text)
      return "\n  " .. text:gsub(" ", "\n    ")
    end,
  }
  math.randomseed(1)
  for _ = 1, 1000 do
    local description, body, tools = jumble(words, 8, " "), jumble(words, 8, "\n---\n"), {}
    for index = 1, math.random(4) do
      tools[index] = pick({ "Read", "Bash(git diff, log:*)", "mcp__a__b" })
    end
    local list = pick({
      " " .. table.concat(tools, pick({ ", ", ",", " " })),
      ' ["' .. table.concat(tools, '", "') .. '"]',
      "\n  - " .. table.concat(tools, "\n  - "),
    })
    local text = ("---\ndescription:%s\ntools:%s\n---\n%s\n"):format(pick(styles)(description), list, body)
    text = pick({ "", "\xEF\xBB\xBF", "\n" }) .. text:gsub("\n", pick({ "\n", "\r\n", "\r" }))
    local fields, rest = front_matter.parse(text)
    same({ fields.description, front_matter.list(fields.tools), rest }, { description, tools, body }, text)
  end
end

function checks.fuzz()
  local pieces = { "\n", "\n", "\n", "---\n", "a:", "description:", "tools: ", "- ", "  ", "\0", "\xFF" }
  for character in ("\"'\\[](),#|>:\t\r%x-"):gmatch(".") do
    pieces[#pieces + 1] = character
  end
  math.randomseed(2)
  for _ = 1, 5000 do
    local text = "---\n" .. jumble(pieces, 30) .. pick({ "\n---\n", "" })
    local ran, fields, rest = pcall(front_matter.parse, text)
    assert(ran and type(rest) == "string", ("%q: %s"):format(text, fields))
    for _, value in pairs(fields or {}) do
      assert(type(front_matter.list(value)) == "table", text)
    end
  end
end

---At this size, anything that goes back over its input takes minutes.
function checks.huge()
  for _, piece in ipairs({
    " ",
    "\n",
    "\n  ",
    "[",
    "(",
    '"',
    "'",
    "\\",
    "# ",
    "- ",
    "\n- a",
    "\na: b",
    "\n--- ",
    ", ",
  }) do
    for _, head in ipairs({ "tools: [", "tools: >\n ", "description: a" }) do
      local run = piece:rep(100000 // #piece)
      local fields, body = front_matter.parse("---\nname: x\n" .. head .. run .. "]\n---\nbody")
      same(
        { fields.name, body:sub(-4), type(front_matter.list(fields.tools)) },
        { "x", "body", "table" },
        piece
      )
    end
  end
end

function checks.encodings()
  local function read(bytes, limit)
    local file <close> = assert(io.open("sample", "wb"))
    file:write(bytes)
    file:flush()
    return require("std.text_file").read("sample", limit)
  end
  same(read("\xFF\xFEa\0\r\0\n\0\x3D\xD8\x00\xDE", 99), "a\n😀", "UTF-16LE")
  same(read("\xFE\xFF\0\xE9", 99), "é", "UTF-16BE")
  same(read("caf\xE9 \x93é\x94", 99), "caf\u{FFFD} \u{FFFD}é\u{FFFD}", "no encoding is guessed")
  math.randomseed(3)
  for _ = 1, 1000 do
    local bytes = pick({ "", "\xFF\xFE", "\xFE\xFF" })
      .. jumble({ "a", "é", "\r", "\xD8", "\xDC", "\x80", "\x9F", "\xF0", "\1" }, 40)
    local text = assert(read(bytes, 16))
    assert(utf8.len(text) and #text <= 16, ("%q"):format(bytes))
  end
end

moonlet.command({
  name = "check",
  run = function(name)
    checks[name]()
    return "passed"
  end,
})
