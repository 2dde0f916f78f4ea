-- The scheduler. A task is a coroutine; it gives up the thread only to wait on a condition.

local errors = require("runtime.errors")
local memory = require("memory")
local native = require("native")

---What a task inherits from the one that spawned it.
---@class runtime.Context
---@field agent? runtime.Agent
---@field scope? runtime.Scope
---@field registry? runtime.Registry the registry being loaded
---@field load? runtime.Load
---@field tool? moonlet.Tool the one that is running

local tasks = {}

---@type runtime.Task?
local current
---@type runtime.Task[]
local ready = {}
---@type runtime.Task[] cancelled, and not closed yet
local dying = {}
---@type table<runtime.Task, number>
local deadlines = {}
---@type table<integer, { done: function, progress?: function }>
local listeners = {}
---The runaway guard notes here where it took the thread from a task.
---@type { at?: string }
local preempted = {}
local is_guarding = false

---@type fun(name: string, exit_code?: integer)
local handle_signal = function() end
---@type fun(message: string)
local report_error

---@param handler fun(name: string, exit_code?: integer) runs in the scheduler, and must not wait
function tasks.on_signal(handler)
  handle_signal = handler
end

---@param handler fun(message: string) hears of an error in a task for which nobody waits
function tasks.on_error(handler)
  report_error = handler
end

---The guard is a hook of each coroutine, which only that coroutine can set.
local function guard_current()
  if is_guarding and current and not current.is_guarded then
    current.is_guarded = coroutine.running() == current.thread
    native.guard(preempted)
  end
end

---From now on an interrupt or a deadline stops a task that never waits. Watching slows Lua by a sixth.
function tasks.guard()
  is_guarding = true
  guard_current()
end

---@class runtime.Condition
---@field waiting runtime.Task[]
local Condition = {}
Condition.__index = Condition

---@return runtime.Condition
function tasks.condition()
  return setmetatable({ waiting = {} }, Condition)
end

---@param task runtime.Task
local function unpark(task)
  local waiting = task.condition and task.condition.waiting or {}
  for index, waiter in ipairs(waiting) do
    if waiter == task then
      table.remove(waiting, index)
      break
    end
  end
  task.condition, deadlines[task] = nil, nil
end

---@param task runtime.Task
local function wake(task)
  unpark(task)
  ready[#ready + 1] = task
end

function Condition:notify()
  while self.waiting[1] do
    wake(self.waiting[1])
  end
end

---@return boolean
function tasks.can_wait()
  return current ~= nil and coroutine.running() == current.thread and coroutine.isyieldable()
end

---Waits until `is_met` returns true, asking it again after each `notify`. Returns false when time runs out.
---@param is_met fun(): any
---@param timeout? number
---@return boolean
function Condition:wait(is_met, timeout)
  errors.expect(timeout, "number|nil", "a timeout")
  if timeout ~= timeout then
    errors.misuse("a time to wait must be a number, not NaN")
  end
  local deadline = timeout and native.clock() + timeout
  local has_waited = false
  while not is_met() do
    if has_waited and deadline and native.clock() >= deadline then
      return false
    elseif not (current and tasks.can_wait()) then
      errors.misuse("can't wait inside a gsub or sort callback, a <close> handler or a coroutine of your own")
    end
    local task = current --[[@as runtime.Task]]
    self.waiting[#self.waiting + 1] = task
    task.condition, deadlines[task], has_waited = self, deadline, true
    coroutine.yield()
    guard_current()
  end
  return true
end

---@param seconds number
function tasks.sleep(seconds)
  errors.expect(seconds, "number", "the time to sleep")
  tasks.condition():wait(function() end, seconds)
end

---@class runtime.Task
---@field thread thread
---@field context runtime.Context
---@field parent? runtime.Task
---@field children table<runtime.Task, true>
---@field resources table<{ close: function }, true> closed if the task is cancelled
---@field ended runtime.Condition
---@field condition? runtime.Condition what it is waiting on
---@field watched? boolean whether its spawner will look at its error
---@field cancelled? boolean
---@field is_guarded? boolean
---@field runaway? string where it was stopped
---@field outcome? table what `errors.try` gave, packed
local Task = {}
Task.__index = Task

---@param fn function
---@param options? { detached?: boolean, watched?: boolean, context?: runtime.Context }
---@return runtime.Task
function tasks.spawn(fn, options)
  options = options or {}
  local parent = current
  if options.detached or (current and current.cancelled) then
    parent = nil
  end
  local task = setmetatable({
    thread = coroutine.create(function()
      guard_current()
      return table.pack(errors.try(fn))
    end),
    context = setmetatable(options.context or {}, { __index = parent and parent.context }),
    parent = parent,
    children = {},
    resources = setmetatable({}, { __mode = "k" }),
    ended = tasks.condition(),
    watched = options.watched,
  }, Task)
  if parent then
    parent.children[task] = true
  end
  ready[#ready + 1] = task
  return task
end

---Returns what the task's function did, or nil and "cancelled", "timeout" or its error.
---@param timeout? number
---@return any ...
function Task:wait(timeout)
  self.ended:wait(function()
    return self.outcome
  end, timeout)
  local outcome = self.outcome or { false, "timeout" }
  if not outcome[1] then
    return nil, outcome[2]
  end
  return table.unpack(outcome, 2, outcome.n)
end

---@param task runtime.Task
local function condemn(task)
  if not (task.outcome or task.cancelled) then
    task.cancelled = true
    for child in pairs(task.children) do
      condemn(child)
    end
    dying[#dying + 1] = task
  end
end

---Stops the task and those that it spawned. None of them runs again, but for its `<close>` values.
function Task:cancel()
  condemn(self)
  if current and current.cancelled and tasks.can_wait() then
    coroutine.yield()
  end
end
Task.__close = Task.cancel

---@param task runtime.Task
---@param outcome table
local function finish(task, outcome)
  task.outcome = outcome
  if task.parent then
    task.parent.children[task] = nil
  end
  if not (outcome[1] or task.watched or task.ended.waiting[1] or outcome[2] == "cancelled") then
    report_error(outcome[2])
  end
  task.ended:notify()
end

---Closing is the one way out that `pcall` can't swallow.
local function close_the_dying()
  while dying[1] do
    local task = table.remove(dying, 1)
    unpark(task)
    current = task
    local closed, problem = coroutine.close(task.thread)
    for resource in pairs(task.resources) do
      resource:close()
    end
    current, preempted.at = nil, nil
    if not closed then
      report_error(tostring(problem))
    end
    finish(
      task,
      { false, task.runaway and task.runaway .. ": stopped, since it never waited" or "cancelled" }
    )
  end
end

---@param kind? "done"|"progress"|"signal"
---@param id any
---@param ... any
---@return boolean happened
local function dispatch(kind, id, ...)
  local listener = listeners[id]
  if kind == "signal" then
    handle_signal(id, ...)
  elseif kind == "done" and listener then
    listeners[id] = nil
    listener.done(...)
  elseif listener and listener.progress then
    listener.progress(...)
  end
  return kind ~= nil
end

---@param now number
local function wake_the_overdue(now)
  local due = {}
  for task, deadline in pairs(deadlines) do
    if deadline <= now then
      table.insert(due, task)
    end
  end
  table.sort(due, function(a, b)
    return deadlines[a] < deadlines[b]
  end)
  for _, task in ipairs(due) do
    wake(task)
  end
end

---Takes in what has happened, first sleeping until something does if `may_sleep`.
---@param may_sleep boolean
function tasks.take_events(may_sleep)
  local earliest = math.huge
  for _, deadline in pairs(deadlines) do
    earliest = math.min(earliest, deadline)
  end
  local happened = dispatch(native.wait(may_sleep and earliest - native.clock() or 0))
  while happened do
    happened = dispatch(native.wait(0))
  end
  local now = native.clock()
  if earliest <= now then
    wake_the_overdue(now)
  end
end

---@param task runtime.Task
local function step(task)
  current = task
  if memory.is_capped then
    memory.follow_cap(false)
  end
  local resumed, outcome = coroutine.resume(task.thread)
  if memory.is_capped then
    memory.follow_cap(true)
  end
  current = nil
  local stopped_at = preempted.at
  preempted.at = nil
  if task.cancelled then
    return
  elseif coroutine.status(task.thread) == "dead" then
    finish(task, resumed and outcome or { false, tostring(outcome) })
  elseif not task.condition then
    -- Whoever handles the interrupt goes first, and may cancel this task along with its run.
    task.runaway = stopped_at
    tasks.take_events(false)
    ready[#ready + 1] = task
  end
end

---Runs `fn` as a task, and all others beside it, until it ends. Raises if it does.
---@param fn function
---@return any ...
function tasks.run(fn)
  local root = tasks.spawn(fn, { detached = true, watched = true })
  while not root.outcome do
    close_the_dying()
    local batch = ready
    ready = {}
    for _, task in ipairs(batch) do
      if task.runaway then
        condemn(task)
      elseif not task.cancelled then
        step(task)
      end
      close_the_dying()
    end
    tasks.take_events(not (ready[1] or root.outcome))
  end
  assert(root.outcome[1], root.outcome[2])
  return table.unpack(root.outcome, 2, root.outcome.n)
end

---@return runtime.Context
function tasks.context()
  return current and current.context or {}
end

---Has `resource` closed if the current task is cancelled.
---@param resource { close: function }
function tasks.own(resource)
  if current then
    current.resources[resource] = true
  end
end

---Calls `done` with a promise's results. The callbacks run in the scheduler, and must not wait.
---@param promise native.Promise
---@param done function
---@param progress? fun(text: string)
function tasks.listen(promise, done, progress)
  listeners[promise:id()] = { done = done, progress = progress }
end

---Waits for a promise's results. A timeout or a cancel abandons it.
---@param promise native.Promise
---@param timeout? number
---@param on_progress? fun(text: string)
---@return any ...
function tasks.await(promise, timeout, on_progress)
  local changed, reports = tasks.condition(), {}
  ---@type table?
  local results
  tasks.listen(promise, function(...)
    results = table.pack(...)
    changed:notify()
  end, on_progress and function(text)
    reports[#reports + 1] = text
    changed:notify()
  end)
  local _ <close> = tasks.defer(function()
    if not results then
      listeners[promise:id()] = nil
      promise:abandon()
    end
  end)
  local function has_progressed()
    return results or reports[1]
  end
  while changed:wait(has_progressed, timeout) do
    if on_progress and reports[1] then
      on_progress(table.remove(reports, 1))
    elseif results then
      return table.unpack(results, 1, results.n)
    end
  end
  return nil, "timeout"
end

---A `<close>` value that calls `fn`, however its block is left.
---@param fn function
---@return table
function tasks.defer(fn)
  return setmetatable({}, { __close = fn })
end

return tasks
