-- Whose is a change that was found while a step was under way?

local activity = require("undo.activity")
local states = require("undo.states")

local fs = moonlet.fs

---@class undo.Kill
---@field at number the last moment at which the run is known to have been alive
---@field doubt number how much longer it may have been

---@class undo.Attribution
---@field steps undo.Step[]
---@field named table<string, undo.Named>
---@field kill? undo.Kill
---@field claimed table<string, "alone"|"with_content"> the paths that the steps name
---@field new_folders table<string, true> those that it has been asked about
---@field rivals? function
local Attribution = {}
Attribution.__index = Attribution

---@param steps undo.Step[] those under way, the oldest first
---@param named table<string, undo.Named>
---@param kill? undo.Kill
---@return undo.Attribution
function Attribution.new(steps, named, kill)
  local claimed = {}
  for _, step in ipairs(steps) do
    for _, path in ipairs(step.claims) do
      -- To name a folder that was there and still is, as `cp a .` does, says little of what is in it.
      local has_content = step.root and not (step.folders[path] and fs.stat(path))
      claimed[path] = has_content and "with_content" or "alone"
    end
  end
  return setmetatable(
    { steps = steps, named = named, kill = kill, claimed = claimed, new_folders = {} },
    Attribution
  )
end

---Whether one of the steps names the path.
---@param path string
---@return boolean
function Attribution:is_claimed(path)
  ---@type string?
  local folder = path
  while folder and self.claimed[folder] ~= "with_content" do
    folder = folder:match("^(.+)/")
  end
  return self.claimed[path] ~= nil or folder ~= nil
end

---When a path got what it now has. To rename a folder leaves the times of the files in it as they were.
---@param path string
---@param stat moonlet.Stat
---@return number
function Attribution:time_of_change(path, stat)
  local time, folder = stat.changed, states.parent(path)
  local is_older = time < self.steps[1].began - activity.TICK
  while (is_older or self.new_folders[folder]) and #folder > #(moonlet.paths.repo or folder) do
    time, folder = math.max(time, (fs.stat(folder) or stat).changed), states.parent(folder)
  end
  return time
end

---@param path string
---@param time? number of its change; nil if it is gone
---@return boolean
function Attribution:may_be_after_kill(path, time)
  if not self.kill then
    return false
  end
  local doubt = self:is_claimed(path) and self.kill.doubt or 0
  -- Of a file that is gone, only its folder can tell.
  while not time do
    path = states.parent(path)
    time = (fs.stat(path) or {}).changed
  end
  return time > self.kill.at + doubt
end

---Ask about a new folder before what is in it.
---@param path string
---@param stat? moonlet.Stat
---@param is_restless? boolean it has changed outside the run's steps too, as if some program kept writing it
---@return "ours"|"unsure"|"anothers"
function Attribution:of(path, stat, is_restless)
  self.rivals = self.rivals or activity.beside(self.steps[1], self.named)
  self.new_folders[path] = stat and stat.kind == "folder" or nil
  local time = stat and self:time_of_change(path, stat)
  local rival = self.rivals(path, time)
  if self:is_claimed(path) then
    return (rival and rival ~= "perhaps" or self:may_be_after_kill(path, time)) and "unsure" or "ours"
  elseif rival == "surely" then
    return "anothers"
  end
  return (rival or is_restless or self:may_be_after_kill(path, time)) and "unsure" or "ours"
end

return Attribution
