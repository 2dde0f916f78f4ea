-- The one kind of stream, over a native source, a native sink or both.

local errors = require("runtime.errors")
local native = require("native")
local tasks = require("runtime.tasks")

local MAX_QUEUED_BYTES = 1024 * 1024
local MIN_JOINED_BYTES = 256 * 1024

---@class runtime.Stream
---@field source? native.Source
---@field sink? native.Sink
---@field changed runtime.Condition
---@field limit integer the most that one read may gather
---@field buffer string
---@field position integer of the first unread byte in `buffer`
---@field arrived? string a chunk that no read has taken yet
---@field reading? boolean
---@field ended? boolean
---@field read_error? string
---@field queue string[]
---@field queued_bytes integer
---@field writing? boolean
---@field write_error? string
---@field shut? boolean
---@field on_close? function
---@field [string] any
local Stream = {}
Stream.__index = Stream

---@param source? native.Source
---@param sink? native.Sink
---@return runtime.Stream
function Stream.new(source, sink)
  return setmetatable({
    source = source,
    sink = sink,
    changed = tasks.condition(),
    limit = 32 * 1024 * 1024,
    buffer = "",
    position = 1,
    ended = not source,
    queue = {},
    queued_bytes = 0,
  }, Stream)
end

---Bytes are asked for only when a script wants them, which slows a fast writer down to our pace.
---A chunk that comes after its reader timed out or was cancelled waits for the next read.
---@param self runtime.Stream
---@param deadline? number
---@return string? chunk
---@return string? why
local function next_chunk(self, deadline)
  if self.position <= #self.buffer then
    local rest = self.position == 1 and self.buffer or self.buffer:sub(self.position)
    self.buffer, self.position = "", 1
    return rest
  end
  local in_time = self.changed:wait(function()
    if not (self.arrived or self.ended or self.reading) then
      self.reading = true
      tasks.listen(self.source:read(), function(chunk, why)
        self.reading = false
        if not self.ended then
          self.arrived, self.ended, self.read_error = chunk, not chunk, why
        end
        self.changed:notify()
      end)
    end
    return self.arrived or self.ended
  end, deadline and deadline - native.clock())
  if not in_time then
    return nil, "timeout"
  end
  local chunk = self.arrived
  self.arrived = nil
  return chunk, self.read_error
end

---Takes a line or a count of bytes from the buffer, if it is all there.
---@param self runtime.Stream
---@param what "line"|"all"|integer
---@return string?
local function take(self, what)
  local first = self.position
  local last = what == "line" and self.buffer:find("\n", first, true)
  if math.type(what) and first + what - 1 <= #self.buffer then
    last = first + what - 1
  end
  if not last then
    return nil
  end
  self.position = last + 1
  if what == "line" then
    last = last - ((last > first and self.buffer:byte(last - 1) == 13) and 2 or 1)
  end
  local taken = self.buffer:sub(first, last)
  -- What has been read must not be held until the next read, which may never come.
  if self.position > MIN_JOINED_BYTES and self.position > #self.buffer // 2 then
    self.buffer, self.position = self.buffer:sub(self.position), 1
  end
  return taken
end

---Returns nil at the end, and nil and a message on a failure or "timeout".
---@param what? "line"|"all"|integer without it, whatever comes next
---@param timeout? number
---@return string?, string?
function Stream:read(what, timeout)
  local deadline = timeout and native.clock() + timeout
  if what == nil then
    return next_chunk(self, deadline)
  elseif what ~= "line" and what ~= "all" and math.type(what) ~= "integer" then
    errors.misuse('read takes "line", "all" or a number of bytes, not %s', what)
  end
  local taken = take(self, what)
  if taken then
    return taken
  end

  -- `table.concat` holds its result twice beside the parts, so it gets only a few of them at a time.
  local joined, parts, size = "", {}, 0
  local function join()
    joined, parts = joined .. table.concat(parts), {}
  end
  local function put_back()
    join()
    if joined ~= "" then
      self.buffer, self.position, joined = joined, 1, ""
    end
  end
  local _ <close> = tasks.defer(put_back)
  repeat
    local chunk, why = next_chunk(self, deadline)
    if why then
      return nil, why
    end
    parts[#parts + 1], size = chunk, size + #(chunk or "")
    if size - #joined > MIN_JOINED_BYTES + #joined // 4 then
      join()
    end
    local has_line = what == "line" and chunk and chunk:find("\n", 1, true)
    if size > self.limit and not has_line then
      return nil, ("over the limit of %d bytes for one read"):format(self.limit)
    end
  until not chunk or has_line or (math.type(what) and size >= what)
  put_back()
  return take(self, what) or next_chunk(self) or (what == "all" and "" or nil)
end

---Raises if reading fails, as `io.lines` does.
---@return fun(): string?
function Stream:lines()
  return function()
    local line, why = self:read("line")
    if why then
      error(why, 0)
    end
    return line
  end
end

---@param self runtime.Stream
local function write_queue(self)
  self.writing = self.queue[1] ~= nil and not self.write_error
  if self.writing then
    local bytes = table.concat(self.queue)
    self.queue = {}
    tasks.listen(self.sink:write(bytes), function(_, why)
      self.write_error, self.queued_bytes = why, self.queued_bytes - #bytes
      write_queue(self)
    end)
  elseif self.shut and self.sink then
    self.sink:close()
  end
  self.changed:notify()
end

---Queues bytes, and waits only when much is queued. A failure is reported by a later write or by `flush`.
---@param bytes string
---@return true?, string?
function Stream:write(bytes)
  errors.expect(bytes, "string", "what is written")
  if self.write_error or self.shut or not self.sink then
    return nil, self.write_error or "the stream is not open for writing"
  end
  self.queue[#self.queue + 1], self.queued_bytes = bytes, self.queued_bytes + #bytes
  if not self.writing then
    write_queue(self)
  end
  if self.queued_bytes > MAX_QUEUED_BYTES and tasks.can_wait() then
    return self:flush()
  end
  return true
end

---@param timeout? number
---@return true?, string?
function Stream:flush(timeout)
  local in_time = self.changed:wait(function()
    return not self.writing
  end, timeout)
  if self.write_error or not in_time then
    return nil, self.write_error or "timeout"
  end
  return true
end

---Ends the writing side, once what is queued has gone.
function Stream:shutdown()
  self.shut = true
  if not self.writing then
    write_queue(self)
  end
end

function Stream:close()
  self.ended = true
  self:shutdown()
  if self.source then
    self.source:close()
  end
  local on_close = self.on_close
  self.on_close = nil
  if on_close then
    on_close()
  end
  self.changed:notify()
end
Stream.__close = Stream.close

return Stream
