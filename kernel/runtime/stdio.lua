-- `moonlet.stdio`: standard input and output as one stream, which is opened on first use.

local Stream = require("runtime.stream")
local native = require("native")

local stdio = {}

---@type runtime.Stream?
local stream

---@return runtime.Stream
function stdio.open()
  stream = stream or Stream.new(native.stdin(), native.stdout())
  return stream
end

---@param timeout number
function stdio.flush(timeout)
  if stream then
    stream:flush(timeout)
  end
end

return stdio
