-- Damages a log in seeded ways, and has every reader of logs read each result.

local json = moonlet.json

local ODD_VALUES = {
  "null",
  "false",
  "-1",
  "0.5",
  "1e300",
  "18446744073709551615",
  '""',
  '"session"',
  "[]",
  "{}",
  "[1]",
  '[{"type":"user"}]',
  '{"a":[]}',
  ("["):rep(100) .. ("]"):rep(100),
  ("["):rep(100000),
  '"' .. ("long "):rep(20000) .. '"',
}

local warnings = {}
moonlet.on("show", function(event)
  warnings[#warnings + 1] = event.type == "notice" and event.text or nil
end)

local function pick(list)
  return list[math.random(#list)]
end

---Puts an odd value in the place of any one, at any depth.
local function with_odd_value(line)
  local entry, places = json.decode(line), {}
  local function visit(value)
    for key, inner in pairs(type(value) == "table" and value or {}) do
      places[#places + 1] = { value, key }
      visit(inner)
    end
  end
  visit(entry)
  local holder, key = table.unpack(pick(places))
  holder[key] = "ODD"
  return (json.encode(entry):gsub('"ODD"', pick(ODD_VALUES)))
end

local function with_odd_byte(line)
  local at = math.random(#line)
  return line:sub(1, at - 1) .. pick({ "", "\0", "\xFF", "\n", '"', "\\", "x", "9" }) .. line:sub(at + 1)
end

local function mangled(lines)
  local copy = table.move(lines, 1, math.random(#lines), 1, {})
  local change = pick({
    with_odd_value,
    with_odd_value,
    with_odd_value,
    with_odd_byte,
    function()
      return pick({ "", pick(lines), pick(ODD_VALUES) })
    end,
  })
  local at = math.random(math.max(#copy - 3, 1), #copy)
  copy[at] = change(copy[at])
  return table.concat(copy, "\n") .. "\n", copy[at]
end

local function run(name, text, agent)
  return moonlet.find("command", name).run(text, agent)
end

local function try(path, log, outsider)
  os.remove(path)
  assert(assert(io.open(path, "wb")):write(log)):close()
  local report = run("inspect", "mangled", outsider)
  run("sessions", "", outsider)
  run("export", "mangled html -", outsider)
  run("memory", "search parser", outsider)
  assert(moonlet.fs.read(path) == log, "a reader changed the log")

  warnings = {}
  local agent <close>, why = moonlet.agent({ resume = path })
  assert(agent or why:find("upgrade"), why)
  assert(report.is_error or (agent and not warnings[1]), "/inspect missed: " .. (why or warnings[1] or ""))
  if agent then
    run("context", "", agent)
    agent:append({ type = "user", text = "after the damage" })
    assert(agent:entries({ last = 1 })[1].text == "after the damage")
  end
  return report.is_error
end

moonlet.command({
  name = "mangle",
  run = function(text, agent)
    local rounds, source = text:match("^(%d+) (.*)$")
    local lines, problems, flagged = {}, {}, 0
    for line in io.lines(source) do
      lines[#lines + 1] = line
    end
    assert(moonlet.fs.mkdir(moonlet.paths.sessions))
    math.randomseed(1)
    for _ = 1, tonumber(rounds) do
      local log, line = mangled(lines)
      local ran, result = pcall(try, moonlet.paths.sessions .. "/mangled.jsonl", log, agent)
      problems[#problems + 1] = not ran and ("%s\n  %q"):format(result, line:sub(1, 300)) or nil
      flagged = flagged + (result == true and 1 or 0)
    end
    return {
      text = problems[1] and table.concat(problems, "\n") or tostring(flagged),
      is_error = #problems > 0,
    }
  end,
})
