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

return checks
