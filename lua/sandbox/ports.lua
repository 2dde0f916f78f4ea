-- Ports that lead from the machine's loopback into the sandbox's, and the other way.

local relay = require("sandbox.relay")
local support = require("sandbox.support")

moonlet.store.sandbox_ports = moonlet.store.sandbox_ports or { inward = {}, outward = {} }
---@type { inward: table<integer, integer>, outward: table<integer, true> } inward: the machine's port, by the sandbox's
local open = moonlet.store.sandbox_ports

local ports = {}

---@param port integer
---@param host? string by default, either address of localhost
---@return moonlet.Stream?
function ports.connect_inside(port, host)
  return moonlet.connect({
    host = host and host:match("^127%..*") or "127.0.0.1",
    port = port,
    isolated = true,
  }) or moonlet.connect({ host = "::1", port = port, isolated = true })
end

---@param listener moonlet.Listener
---@param connect fun(): moonlet.Stream?
local function forward(listener, connect)
  relay.serve(listener, function(client)
    local server <close> = connect()
    if server then
      relay.join(client, server)
    end
  end)
end

---@param port integer
---@return string? report
---@return string? why
function ports.publish(port)
  if moonlet.settings.sandbox_network or not support.is_isolated() then
    return nil, "commands have no loopback of their own here, so there is nothing to forward"
  elseif not open.inward[port] then
    local listener, why = moonlet.listen({ port = port, detached = true })
    if not listener then
      listener, why = moonlet.listen({ detached = true })
    end
    if not listener then
      return nil, why
    end
    open.inward[port] = listener.port
    forward(listener, function()
      return (ports.connect_inside(port))
    end)
  end
  local probe <close> = ports.connect_inside(port)
  return ("http://127.0.0.1:%d/ leads to port %d in the sandbox, until moonlet ends.%s"):format(
    open.inward[port],
    port,
    probe and "" or " Nothing listens there yet."
  )
end

---Many clients never take a proxy to loopback, and a database's client knows none.
---@param place sandbox.Place on the machine's loopback, with its port
function ports.let_out(place)
  local listener = not open.outward[place.port]
    and moonlet.listen({ port = place.port, isolated = true, detached = true })
  open.outward[place.port] = true
  if listener then
    forward(listener, function()
      return (moonlet.connect({ host = place.host, port = place.port }))
    end)
  end
end

return ports
