-- Serving connections, and passing bytes between two of them.

---Each takes two threads while it is open. More wait for their turn.
local MAX_CONNECTIONS = 256

local relay = {}

---@param from moonlet.Stream
---@param to moonlet.Stream
function relay.pour(from, to)
  local chunk = from:read()
  while chunk and to:write(chunk) and to:flush() do
    chunk = from:read()
  end
  to:shutdown()
end

---Returns when the server has no more to say.
---@param client moonlet.Stream
---@param server moonlet.Stream
function relay.join(client, server)
  local upward = moonlet.spawn(function()
    relay.pour(client, server)
  end)
  relay.pour(server, client)
  upward:cancel()
end

---@param listener moonlet.Listener
---@param handle fun(client: moonlet.Stream) the client is closed after it
function relay.serve(listener, handle)
  local open, ended = 0, moonlet.channel()
  local function attend(accepted)
    local client <close> = accepted
    local _ <close> = moonlet.defer(function()
      open = open - 1
      if open == MAX_CONNECTIONS - 1 then
        ended:send(true)
      end
    end)
    handle(client)
  end
  moonlet.spawn(function()
    while true do
      local client, why = listener:accept()
      if client then
        open = open + 1
        moonlet.spawn(function()
          attend(client)
        end, { detached = true })
      elseif why == "closed" then
        return
      else
        -- Out of descriptors or of threads, which will pass.
        moonlet.sleep(0.1)
      end
      while open >= MAX_CONNECTIONS do
        ended:receive()
      end
    end
  end, { detached = true })
end

return relay
