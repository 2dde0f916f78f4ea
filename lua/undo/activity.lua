-- What the moonlets of this user are doing to files just now, so that none takes another's change for its own.
--
-- Each step has a file here, which it keeps locked. The file stays after the step for as long as a command that ran
-- beside it has yet to ask. Where these files can't be written, each moonlet acts as if it were alone.

local lines = require("undo.lines")
local lists = require("std.lists")
local states = require("undo.states")

local fs = moonlet.fs

---The clock that stamps files lags by up to this.
local TICK = 0.011
---Past this many paths, a step only says that it may have changed anything.
local MAX_LISTED = 1000
---A file that is still empty after this long was left by a kill.
local SECONDS_TO_BEGIN = 60

---One call that may change files.
---@class undo.Step
---@field id string
---@field run string
---@field began number
---@field claims string[] the paths that it names
---@field folders table<string, true> which of those were folders
---@field root? string for a command: it may change any path below this one too
---@field ended? number
---@field changed? string[] nil if unknown
---@field is_killed? boolean

local activity = { LONGEST_BEAT = 1, TICK = TICK }

---Also with --no-session, since the others are to see it.
---@param id? string
---@return string
local function path_of(id)
  return moonlet.paths.state .. "/undo/activity/" .. (id or "")
end

---@param run string
---@param claims string[]
---@param root? string
---@return undo.Step step
---@return moonlet.Lock? lock to hold until `finish`
function activity.begin(run, claims, root)
  local step = { id = moonlet.random(8), run = run, began = moonlet.now(), root = root, folders = {} }
  step.claims = lists.slice(claims, 1, MAX_LISTED)
  for _, path in ipairs(root and step.claims or {}) do
    step.folders[path] = (fs.stat(path) or {}).kind == "folder" or nil
  end
  -- Another may hold it for a moment, to see whether it is held.
  local lock = fs.lock(path_of(step.id), { timeout = 1 })
  pcall(lines.append, path_of(step.id), step)
  return step, lock
end

---@param step undo.Step
---@param path string
function activity.add_change(step, path)
  local changed = step.changed or {}
  table.insert(changed, path)
  step.changed = #changed <= MAX_LISTED and step.changed or nil
end

---Shows that a step is still under way, for when a power cut leaves no other sign of its end.
---@param step undo.Step
function activity.beat(step)
  fs.write(path_of(step.id), "\n", { append = true, private = true })
end

---@param step { id: string }
---@return number? time
function activity.last_beat(step)
  return (fs.stat(path_of(step.id)) or {}).modified
end

---@param id string
---@return undo.Step? step nil if it has yet to say anything
local function read(id)
  local lock <close> = fs.lock(path_of(id), { timeout = 0 })
  local step, time = nil, activity.last_beat({ id = id })
  for text in (fs.read(path_of(id)) or ""):gmatch("[^\n]+") do
    step = lines.decode(text) or step
  end
  if step and lock and not step.ended then
    step.ended, step.is_killed = time, true
  elseif lock and not step and moonlet.now() - (time or 0) > SECONDS_TO_BEGIN then
    fs.remove(path_of(id))
  end
  return step
end

---@return undo.Step[]
local function all()
  local steps = {}
  for _, id in ipairs(fs.list(path_of()) or {}) do
    steps[#steps + 1] = read(id)
  end
  return steps
end

---@param a undo.Step
---@param b undo.Step
---@return boolean
local function overlap(a, b)
  return a.began <= (b.ended or math.huge) and b.began <= (a.ended or math.huge)
end

---@param step undo.Step with `changed`, and with `ended` unless that is now
function activity.finish(step)
  step.ended = step.ended or moonlet.now()
  pcall(lines.append, path_of(step.id), step)
  local steps, askers = all(), {}
  for _, other in ipairs(steps) do
    askers[#askers + 1] = (other.is_killed or not other.ended) and other or nil
  end
  for _, other in ipairs(steps) do
    local is_needed = false
    for _, asker in ipairs(askers) do
      is_needed = is_needed or asker == other or asker.run ~= other.run and overlap(asker, other)
    end
    if not is_needed then
      fs.remove(path_of(other.id))
    end
  end
end

---@param paths? string[]
---@return table<string, true>?
local function set_of(paths)
  local set = paths and {}
  for _, path in ipairs(paths or {}) do
    set[path] = true
  end
  return set
end

---Whether another run has changed a path: "surely" if a file tool of its names it, "likely" if a command does, and
---"perhaps" if a command only could have.
---@alias undo.Rivalry "surely"|"likely"|"perhaps"|nil

---Asks what other runs did beside a step. Ask after looking at the files, as a step is posted before it acts.
---@param step undo.Step
---@param named table<string, any> the paths that the asker follows even if git ignores them
---@return fun(path: string, time?: number): undo.Rivalry ask the time is that of the change, and nil for a removal
function activity.beside(step, named)
  local rivals = {}
  for _, other in ipairs(all()) do
    if other.run ~= step.run and overlap(step, other) then
      table.insert(rivals, { step = other, claims = set_of(other.claims), changed = set_of(other.changed) })
    end
  end
  return function(path, time)
    local answer
    for _, rival in ipairs(rivals) do
      local other = rival.step
      local is_possible = not (time and time < other.began - TICK)
      -- A command does not see what it does to an ignored file, or outside its tree.
      local may_be_unseen = is_possible and other.root and not (time and time > (other.ended or time))
      if rival.changed then
        is_possible = rival.changed[path]
      end
      if (is_possible or may_be_unseen) and rival.claims[path] then
        return other.root and "likely" or "surely"
      elseif rival.changed and is_possible and time and time > other.ended then
        -- It has changed twice, so the change that the other saw was not the asker's last.
        answer = "likely"
      elseif
        is_possible and other.root and states.is_within(path, other.root) or may_be_unseen and named[path]
      then
        answer = answer or "perhaps"
      end
    end
    return answer
  end
end

return activity
