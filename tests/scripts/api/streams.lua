local checks = {}

function checks.a_process_talks_both_ways()
  local script = 'cat; echo "$WORD" >&2; exit 3'
  local child <close> = moonlet.process({
    argv = { "sh", "-c", script },
    stdin = true,
    stderr = "pipe",
    env = { WORD = "aside" },
  })
  child:write("one\r\n\ntw")
  assert(child:read("line") == "one" and child:read("line") == "")
  assert(select(2, child:read("line", 0.05)) == "timeout")
  child:write("o\nrest")
  child:shutdown()
  assert(child:read("line") == "two", "a timeout loses nothing")
  assert(child:read(3) == "res" and child:read("line") == "t" and child:read() == nil)
  assert(child.stderr:read("all") == "aside\n" and child:wait() == 3)
end

function checks.a_shell_line_runs_and_its_output_can_be_filtered()
  moonlet.mask("split-secret-1")
  local child <close> =
    moonlet.process({ command = [[printf '1%%\r\033[1m%s\n' "$X"]], env = { X = "split-secret-1" } })
  local filter, text = moonlet.text.filter(), ""
  repeat
    local byte = child:read(1)
    text = text .. filter(byte)
  until not byte
  assert(text == "[masked]\n", text)
end

function checks.a_filter_gives_the_unfinished_line_only_if_asked()
  local filter, pieces = moonlet.text.filter(), {}
  table.insert(pieces, filter(("one;Name: "):gsub(";", "\n")))
  table.insert(pieces, filter(""))
  assert(select(2, filter("", true)) == "Name: ")
  table.insert(pieces, filter())
  assert(table.concat(pieces) == "one\nName: ", table.concat(pieces))
end

function checks.a_read_is_bounded()
  local child <close> = moonlet.process({ argv = { "cat", "/dev/zero" } })
  child.limit = 100000
  assert(select(2, child:read("line")):find("over the limit of 100000 bytes"))
end

function checks.a_missing_program_is_a_failure_not_an_error()
  local child, why = moonlet.process({ argv = { "no-such-program" } })
  assert(not child and why:find("no-such-program", 1, true), why)
end

function checks.cancelling_a_task_ends_its_process()
  local started = moonlet.channel()
  local task = moonlet.spawn(function()
    started:send(moonlet.process({ argv = { "sleep", "600" } }))
    moonlet.sleep(600)
  end)
  local child = started:receive()
  task:cancel()
  assert(child:wait(60) == 128 + 15)
end

function checks.http_gives_any_status_as_a_stream(origin)
  local response <close> = assert(moonlet.http({ url = origin .. "/page" }))
  assert(response.status == 404 and response.headers["x-kind"] == "test")
  local lines = {}
  for line in response:lines() do
    lines[#lines + 1] = line
  end
  assert(table.concat(lines, "|") == "one|two")
end

function checks.a_listener_serves_this_very_process()
  local listener <close> = assert(moonlet.listen())
  local server = moonlet.spawn(function()
    local connection <close> = listener:accept()
    local first = connection:read("line")
    repeat
    until connection:read("line") == ""
    connection:write("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" .. first .. " " .. connection:read(2))
  end)
  local response <close> =
    assert(moonlet.http({ url = "http://127.0.0.1:" .. listener.port .. "/x", body = "hi" }))
  assert(response:read("all") == "POST /x HTTP/1.1 hi")
  server:wait()
  local waiting = moonlet.spawn(function()
    return select(2, listener:accept())
  end)
  moonlet.sleep(0)
  listener:close()
  assert(waiting:wait(60) == "closed")
end

---Answers the next request with its own body, under `headers`.
local function echo(listener, headers)
  local connection <close> = listener:accept()
  local length = 0
  repeat
    local line = connection:read("line")
    length = math.tointeger(line:match("^content%-length: (%d+)")) or length
  until line == ""
  connection:write(
    ("HTTP/1.1 200 OK\r\nConnection: close\r\n%s\r\n"):format(headers) .. connection:read(length)
  )
end

function checks.a_cancelled_accept_takes_no_connection()
  local listener <close> = assert(moonlet.listen())
  for _ = 1, 3 do
    local waiting = moonlet.spawn(listener.accept)
    moonlet.sleep(0)
    waiting:cancel()
  end
  moonlet.spawn(function()
    echo(listener, "")
  end)
  local response <close> = assert(moonlet.http({ url = "http://127.0.0.1:" .. listener.port, body = "hi" }))
  assert(response:read("all") == "hi")
end

function checks.http_carries_any_bytes_both_ways_whatever_charset_is_named()
  local listener <close> = assert(moonlet.listen())
  local kind, body = "text/plain; charset=iso-8859-1", "Content-Type: caf\xe9\r\n\0\xff"
  moonlet.spawn(function()
    echo(listener, "Content-Type: " .. kind .. "\r\n")
  end)
  local response <close> = assert(moonlet.http({ url = "http://127.0.0.1:" .. listener.port, body = body }))
  assert(response.headers["content-type"] == kind and response:read("all") == body)
end

function checks.text_given_as_stdin_is_named_as_a_mistake()
  local ok, why = pcall(moonlet.process, { command = "cat", stdin = "hello" })
  assert(not ok and tostring(why):find("write() and shutdown()", 1, true), why)
end

return checks
