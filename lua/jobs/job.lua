-- A command that runs on while the agent works. The kernel ends it when moonlet exits.

local Output = require("jobs.output")
local glyphs = require("front.glyphs")
local ui = require("std.ui")

local MAX_RUNNING = 16
---What a job left running may hold its pipe open, so its end is reported this long after the shell's.
local DRAIN_SECONDS = 0.5
local STOP_SECONDS = 3
local NAME_BYTES = 80
---Wide, so that programs seldom wrap or cut a line.
local TERMINAL_SIZE = { 200, 50 }

---@class jobs.Job
---@field id integer
---@field command string
---@field agent moonlet.Agent who started it
---@field process moonlet.Process
---@field output jobs.Output
---@field has_terminal boolean
---@field is_sandboxed boolean
---@field watcher moonlet.Task ends after the shell does
---@field listeners table<moonlet.Channel, true> each hears of new output, and of the end
---@field code? integer
---@field stopped_by? "model"|"user"
---@field is_end_known? boolean to the model
---@field is_reminded? boolean the model has heard that it will be ended
---@field is_retired? boolean it has left the screen
local Job = {}
Job.__index = Job

moonlet.store.jobs = moonlet.store.jobs or {}
---@type jobs.Job[]
Job.all = moonlet.store.jobs

---@return jobs.Job[]
function Job.running()
  return require("std.lists").filter(Job.all, function(job)
    return not job.code
  end)
end

---@param id? integer
---@return jobs.Job?, string?
function Job.find(id)
  if Job.all[id] then
    return Job.all[id]
  end
  local known = Job.all[1] and "the latest is " .. #Job.all or "none was started since moonlet began"
  return nil, ("there is no job %s; %s"):format(id, known)
end

function Job:notify()
  for listener in pairs(self.listeners) do
    self.listeners[listener] = nil
    listener:send(true)
  end
end

---@param timeout number
---@return boolean has_changed it has printed something, or ended
function Job:wait_for_change(timeout)
  local listener = moonlet.channel()
  self.listeners[listener] = true
  local _ <close> = moonlet.defer(function()
    self.listeners[listener] = nil
  end)
  return listener:receive(timeout) == true
end

function Job:watch()
  local reader = moonlet.spawn(function()
    repeat
      local chunk = self.process:read()
      self.output:add(chunk)
      self:notify()
    until not chunk
  end)
  local code = self.process:wait()
  reader:wait(DRAIN_SECONDS)
  self.code = code
  self:notify()
  ui.refresh()
end

---@param call moonlet.Call
---@return jobs.Job?, string?
function Job.start(call)
  if #Job.running() >= MAX_RUNNING then
    return nil, ("%d jobs are running, which is the limit; stop one with job_output"):format(MAX_RUNNING)
  end
  local command, has_terminal = call.args.command, call.args.terminal == true
  local process, why = moonlet.process({
    command = command,
    call = call,
    pty = has_terminal and TERMINAL_SIZE or nil,
    detached = true,
  })
  if not process then
    return nil, why
  end
  local job = setmetatable({
    id = #Job.all + 1,
    command = command,
    agent = call.agent,
    process = process,
    output = Output.new(has_terminal),
    has_terminal = has_terminal,
    -- The sandbox of a query is made for that command line alone.
    is_sandboxed = call.sandbox ~= nil and not call.only_reads,
    listeners = {},
  }, Job)
  job.watcher = moonlet.spawn(function()
    job:watch()
  end, { detached = true })
  Job.all[job.id] = job
  ui.refresh()
  return job
end

---@param by "model"|"user"
function Job:stop(by)
  self.stopped_by = self.stopped_by or not self.code and by or nil
  self.process:close()
  self.watcher:wait(STOP_SECONDS)
end

---@return boolean
function Job:has_failed()
  return self.code ~= nil and self.code ~= 0 and not self.stopped_by
end

---@return string
function Job:status()
  return not self.code and "running" or self.stopped_by and "stopped" or "exited with code " .. self.code
end

---@return string the start of its command
function Job:name()
  local command = moonlet.text.masked(self.command)
  local start = moonlet.text.clip(command:match("^%s*([^\n]*)"), NAME_BYTES)
  return #start < #command:match("^%s*(.-)%s*$") and start .. glyphs.own(" …") or start
end

return Job
