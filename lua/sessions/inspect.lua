-- /inspect: checks every line of a stored session, and that each call has exactly one result.

local flaw_in = require("sessions.shapes")
local listing = require("sessions.listing")
local sessions = require("sessions.store")

local MAX_PROBLEMS = 50

---@class sessions.Check
---@field problems { line: integer, problem: string }[] the first few
---@field count integer of all problems
---@field entries integer
---@field calls integer
---@field open { id: string, name: string, line: integer }[] the calls that await a result
---@field call_ids table<string, true?> those in the context
---@field live table<integer, true?> the messages in the context, by `seq`
---@field version? any
local Check = {}
Check.__index = Check

---@param line integer
---@param problem string
---@param ... any
function Check:report(line, problem, ...)
  self.count = self.count + 1
  if self.count <= MAX_PROBLEMS then
    self.problems[self.count] = { line = line, problem = problem:format(...) }
  end
end

---Reports the first `count` of the calls that await a result.
---@param count integer
---@param advice? string
function Check:give_up_on(count, advice)
  for _ = 1, count do
    local call = table.remove(self.open, 1)
    self:report(call.line, "the call %s (%s) has no result%s", call.id, call.name, advice or "")
  end
end

---@param line integer
---@param message table
function Check:message(line, message)
  self.live[message.seq] = true
  if message.type == "reply" then
    self:give_up_on(#self.open)
    for _, call in ipairs(message.calls) do
      if self.call_ids[call.id] then
        self:report(line, "a call needs an id of its own")
      end
      self.call_ids[call.id] = true
      self.open[#self.open + 1] = { id = call.id, name = call.name, line = line }
    end
  elseif message.type == "result" then
    for index, call in ipairs(self.open) do
      if call.id == message.id then
        self:give_up_on(index - 1)
        table.remove(self.open, 1)
        return
      end
    end
    self:report(line, "the result %s answers no call", message.id)
  end
end

---@param line integer
---@param entry table
function Check:entry(line, entry)
  local flaw = flaw_in(entry)
  if flaw then
    return self:report(line, "%s", flaw)
  end
  self.entries = self.entries + 1
  if entry.type == "reply" then
    self.calls = self.calls + #entry.calls
  end
  if entry.type == "compaction" or entry.type == "rewind" then
    self.open, self.call_ids, self.live = {}, {}, {}
    for _, message in ipairs(entry.snapshot.messages) do
      self:message(line, message)
    end
  elseif entry.type == "mask" then
    for _, masked in ipairs(entry.messages) do
      if not self.live[masked.seq] then
        self:report(line, "the mask names entry %s, which is not a message in the context", masked.seq)
      end
    end
  elseif entry.type == "user" or entry.type == "reply" or entry.type == "result" then
    self:message(line, entry)
  end
end

---@param path string
function Check:read(path)
  ---The next entry's `seq`, which is unknown after a damaged line.
  ---@type number?
  local due = 1
  local last_line = 0
  for line, entry in sessions.lines(path) do
    if not entry then
      self:report(line, "the line is damaged or cut short")
      due = nil
    elseif last_line == 0 and entry.type == "session" then
      self.version = entry.version
      if entry.version ~= sessions.FORMAT_VERSION then
        local problem =
          "the format is version %s, and this moonlet reads version %d; a newer one needs an upgrade"
        return self:report(line, problem, entry.version, sessions.FORMAT_VERSION)
      end
    else
      if last_line == 0 then
        self:report(line, "the header is missing")
      elseif due and entry.seq ~= due then
        self:report(line, "entry %s is where entry %s should be", entry.seq, due)
      end
      due = type(entry.seq) == "number" and entry.seq + 1 or nil
      self:entry(line, entry)
    end
    last_line = line
  end
  if last_line == 0 then
    self:report(1, "the header is missing")
  end
  self:give_up_on(#self.open, "; it is still running, or gets one when the session goes on")
end

local inspect = {}

---@param id string
---@param agent moonlet.Agent
---@return moonlet.Result?
function inspect.inspect(id, agent)
  local session, failure = listing.meant(id, agent)
  if not session then
    return failure
  end
  local check = {
    problems = moonlet.json.array(),
    count = 0,
    entries = 0,
    calls = 0,
    open = {},
    call_ids = {},
    live = {},
  }
  setmetatable(check, Check):read(session.path)

  local lines = {}
  for index, found in ipairs(check.problems) do
    lines[index] = ("%s:%d: %s"):format(session.path, found.line, found.problem)
  end
  local is_clean = check.count == 0
  local verdict = "is clean"
  if not is_clean then
    verdict = ("has %d problem%s"):format(check.count, check.count > 1 and "s" or "")
  end
  if check.count > MAX_PROBLEMS then
    table.insert(lines, ("Only the first %d are listed."):format(MAX_PROBLEMS))
  end
  lines[#lines + 1] = ("Session %s %s. Entries: %d. Calls: %d."):format(
    session.id,
    verdict,
    check.entries,
    check.calls
  )
  return {
    text = table.concat(lines, "\n"),
    is_error = not is_clean,
    error = not is_clean and ("session %s %s"):format(session.id, verdict) or nil,
    details = {
      id = session.id,
      path = session.path,
      version = check.version,
      clean = is_clean,
      entries = check.entries,
      calls = check.calls,
      problems = check.problems,
    },
  }
end

return inspect
