local checks = {}
local fs, json = moonlet.fs, moonlet.json

function checks.json_keeps_what_lua_would_blur()
  local text = '{"z":{},"a":[],"n":null,"i":1,"f":1.0,"list":[null,false]}'
  assert(json.encode(json.decode(text)) == text)
  assert(json.encode({ b = 1, a = json.array(), c = "\xFF" }) == '{"a":[],"b":1,"c":"\u{FFFD}"}')
  assert(select(2, json.decode("{\n,")):find("line 2"))
  local loop = {}
  loop.self = loop
  assert(tostring(select(2, pcall(json.encode, loop))):find("contains itself"))
end

function checks.files_round_trip()
  assert(fs.write("deep/er/a.bin", "\0\xFFab"))
  assert(fs.write("deep/er/a.bin", "c", { append = true }))
  assert(
    fs.read("deep/er/a.bin") == "\0\xFFabc" and fs.read("deep/er/a.bin", { offset = 2, limit = 2 }) == "ab"
  )
  assert(fs.open("deep/er/a.bin"):read("all") == "\0\xFFabc")
  assert(
    fs.stat("deep/er/a.bin").size == 5 and fs.list("deep")[1] == "er" and fs.walk("deep")[1] == "er/a.bin"
  )
  assert(select(2, fs.read("deep/none")):find("deep/none: No such file"))
  assert(fs.write("key", "k", { private = true }) and fs.stat("key").mode == tonumber("600", 8))
end

function checks.files_are_copied_and_hashed()
  local text = ("\0\xFFab"):rep(50000)
  assert(fs.write("big", text, { append = true, sync = true }) and fs.hash("big") == moonlet.hash(text))
  assert(fs.copy("big", "copies/big", { private = true }) and fs.read("copies/big") == text)
  assert(fs.stat("copies/big").mode == tonumber("600", 8) and fs.stat("copies").mode == tonumber("700", 8))
  assert(os.execute("ln big twin") and fs.write("short", "x") and fs.copy("short", "big"))
  assert(fs.read("twin") == "x" and fs.copy("big", "twin") and fs.read("big") == "x")
  assert(os.execute("mkfifo pipe") and select(2, fs.hash("pipe")):find("pipe: not a regular file"))
  assert(select(2, fs.copy("pipe", "big")):find("pipe: not a regular file") and fs.read("big") == "x")
end

function checks.an_update_writes_keeps_or_refuses()
  local function update(path, ...)
    local results, given = table.pack(...), nil
    local is_done, why = fs.update(path, function(old)
      given = old
      return table.unpack(results, 1, results.n)
    end)
    return ("%s %s %s"):format(given, is_done, why)
  end
  assert(update("up/date/file") == "nil true nil" and not fs.stat("up"))
  assert(update("up/date/file", "one") == "nil true nil")
  assert(update("up/date/file", nil, "no") == "one nil no" and fs.read("up/date/file") == "one")
  assert(update("up", "text"):find("up: not a regular file"))
  assert(tostring(select(2, pcall(update, "up/date/file", {}))):find("the new text"))
  assert(tostring(select(
    2,
    pcall(fs.update, "up/date/file", function()
      moonlet.sleep(0)
    end)
  )):find("can't wait"))
  assert(fs.update("up/date/file", function(old)
    assert(fs.write("up/date/log", "changing", { append = true }))
    return old .. " two"
  end))
  assert(fs.read("up/date/file") == "one two")
end

function checks.a_lock_has_one_holder()
  local first = assert(fs.lock("locks/one"))
  assert(fs.stat("locks/one").mode == tonumber("600", 8))
  assert(select(2, fs.lock("locks/one", { timeout = 0 })) == "timeout")
  assert(select(2, fs.lock("locks/one", { timeout = 0.02 })) == "timeout")
  assert(select(2, fs.lock("locks")):find("Is a directory"))
  local function wait_for_it()
    local lock <close> = fs.lock("locks/one")
    return lock ~= nil
  end
  local cancelled, patient = moonlet.spawn(wait_for_it), moonlet.spawn(wait_for_it)
  assert(select(2, patient:wait(0.02)) == "timeout")
  cancelled:cancel()
  first:close()
  first:close()
  assert(patient:wait() and fs.lock("locks/one", { timeout = 0 }))
end

function checks.removing_a_link_keeps_its_target()
  assert(fs.write("kept/file", "x"))
  assert(fs.link("link", "kept"))
  assert(fs.stat("link").kind == "folder" and fs.stat("link", { follow = false }).target == "kept")
  assert(fs.remove("link/", { recursive = true }))
  assert(fs.read("kept/file") == "x" and not fs.stat("link"))
  assert(not fs.remove("", { recursive = true }))
end

function checks.bundled_files_read_like_others()
  assert(fs.read("bundled:docs/lua.md"):find("^# The Lua API"))
  assert(fs.stat("bundled:lua/lib").kind == "folder")
  assert(not fs.read("bundled:docs/../Cargo.toml") and not fs.write("bundled:docs/lua.md", ""))
end

function checks.a_repo_cannot_pass_its_files_off_as_bundled()
  assert(fs.resolve("bundled:x/y") == "bundled:x/y" and fs.resolve("bundled:x/../y"):find("^/"))
  assert(fs.link("./bundled:x", "/") and fs.resolve("bundled:x/y") == "/y")
end

function checks.regexes_answer_as_patterns_do()
  local pair = moonlet.regex([[(\w+)=(\d+)?]])
  assert(json.encode({ pair:find("a=1 é=", 4) }) == '[5,7,"é",false]')
  assert(pair:match("a=1") == "a" and pair:match("none") == nil)
  assert(table.concat(pair:all("a=1 b=2"), ",") == "a=1,b=2")
  assert(select(2, moonlet.regex("(")):find("unclosed"))
end

function checks.small_functions()
  assert(moonlet.hash("abc"):find("^ba7816bf8f01cfea"))
  assert(#moonlet.random(8) == 16 and moonlet.random(8) ~= moonlet.random(8))
  assert(
    moonlet.text.clip("a語", 3) == "a" and moonlet.text.from_base64(moonlet.text.base64("\xFF")) == "\xFF"
  )
  assert(moonlet.term.clean("a\27[2J\r\n\u{202E}") == "a␛[2J\n\u{FFFD}")
  moonlet.mask("hunter2-hunter2")
  assert(not moonlet.text.masked("is hunter2-hunter2!"):find("hunter2"))
end

return checks
