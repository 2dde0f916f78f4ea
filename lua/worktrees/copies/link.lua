-- The conversation between a moonlet and one that works for it: JSON-RPC, one message a line.

local rpc = require("std.rpc")

local json = moonlet.json

local MAX_MESSAGE_BYTES = 256 * 1024 * 1024

local link = {}

---@param stream moonlet.Stream
---@param methods table<string, fun(params: table): table?> for requests and notifications alike
---@return rpc.Peer
function link.open(stream, methods)
  local function handle(method, params)
    return methods[method](params)
  end
  stream.limit = MAX_MESSAGE_BYTES
  return rpc.peer({
    send = function(message)
      return stream:write(json.encode(message) .. "\n")
    end,
    on_request = handle,
    on_notification = handle,
  })
end

---Returns when the other end has gone, and ends what it had asked for.
---@param peer rpc.Peer
---@param stream moonlet.Stream
function link.serve(peer, stream)
  local line = stream:read("line")
  while line do
    peer:receive((json.decode(line)))
    line = stream:read("line")
  end
  for task in pairs(peer.handlers) do
    task:cancel()
  end
end

return link
