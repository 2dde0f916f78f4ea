-- A queue from task to task.

local errors = require("runtime.errors")
local tasks = require("runtime.tasks")

---@class runtime.Channel
---@field values any[]
---@field first integer
---@field last integer
---@field changed runtime.Condition
---@field closed? boolean
local Channel = {}
Channel.__index = Channel

---Never waits.
---@param value any
---@return true?, string?
function Channel:send(value)
  if value == nil then
    errors.misuse("a channel can't carry nil")
  elseif self.closed then
    return nil, "closed"
  end
  self.last = self.last + 1
  self.values[self.last] = value
  self.changed:notify()
  return true
end

---@param timeout? number
---@return any value
---@return "timeout"|"closed"|nil
function Channel:receive(timeout)
  self.changed:wait(function()
    return self.first <= self.last or self.closed
  end, timeout)
  if self.first > self.last then
    return nil, self.closed and "closed" or "timeout"
  end
  local value = self.values[self.first]
  self.values[self.first] = nil
  self.first = self.first + 1
  return value
end

---What was sent can still be received.
function Channel:close()
  self.closed = true
  self.changed:notify()
end
Channel.__close = Channel.close

---@return runtime.Channel
return function()
  return setmetatable({ values = {}, first = 1, last = 0, changed = tasks.condition() }, Channel)
end
