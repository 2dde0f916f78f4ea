local checks = {}

function checks.a_task_gives_its_values_or_its_error()
  local a, b = moonlet
    .spawn(function()
      moonlet.sleep(0.01)
      return 1, 2
    end)
    :wait()
  assert(a == 1 and b == 2)
  local value, why = moonlet
    .spawn(function()
      error({})
    end)
    :wait()
  assert(value == nil and why:find("checks.lua:%d+: table"), why)
end

function checks.sleepers_wake_in_order()
  local woken = moonlet.channel()
  for _, seconds in ipairs({ 0.6, 0, 0.3 }) do
    moonlet.spawn(function()
      moonlet.sleep(seconds)
      woken:send(seconds)
    end)
  end
  assert(woken:receive() == 0 and woken:receive() == 0.3 and woken:receive() == 0.6)
end

function checks.cancel_passes_pcall_and_reaches_children_but_not_detached_tasks()
  local closed, started, detached = {}, moonlet.channel(), nil
  local function wait_as(name)
    local _ <close> = moonlet.defer(function()
      closed[#closed + 1] = name
    end)
    started:send(name)
    while true do
      pcall(moonlet.sleep, 600)
    end
  end
  local parent = moonlet.spawn(function()
    moonlet.spawn(function()
      wait_as("child")
    end)
    detached = moonlet.spawn(function()
      wait_as("detached")
    end, { detached = true })
    wait_as("parent")
  end)
  for _ = 1, 3 do
    started:receive()
  end
  parent:cancel()
  assert(select(2, parent:wait()) == "cancelled")
  assert(table.concat(closed, " ") == "child parent")
  assert(select(2, detached:wait(0)) == "timeout")
end

function checks.a_channel_times_out_and_drains_after_closing()
  local channel = moonlet.channel()
  assert(select(2, channel:receive(0.01)) == "timeout")
  channel:send(false)
  channel:close()
  assert(select(2, channel:send(1)) == "closed")
  assert(channel:receive() == false)
  assert(select(2, channel:receive()) == "closed")
end

function checks.waiting_in_a_callback_is_explained()
  local _, why = pcall(string.gsub, "a", "a", function()
    moonlet.sleep(0)
  end)
  assert(why:find("can't wait inside"), why)
  _, why = pcall(coroutine.wrap(moonlet.sleep), 0)
  assert(why:find("can't wait inside"), why)
end

function checks.memory_is_capped()
  local ran, why = pcall(string.rep, "x", 300 * 1024 * 1024)
  assert(not ran and tostring(why):find("memory"), why)
end

return checks
