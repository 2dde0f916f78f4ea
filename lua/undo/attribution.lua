-- Whose is a change that was found while a step was under way?

local activity = require("undo.activity")
local states = require("undo.states")

local fs = moonlet.fs

---@class undo.Kill
---@field at number the last moment at which the run is known to have been alive
---@field doubt number how much longer it may have been

---@class undo.Attribution
---@field steps undo.Step[]
---@field kill? undo.Kill
---@field claimed table<string, boolean> true if that covers what is below the path too
---@field rivals? function
local Attribution = {}
Attribution.__index = Attribution

---@param steps undo.Step[] those under way, the oldest first
---@param kill? undo.Kill
---@return undo.Attribution
function Attribution.new(steps, kill)
  local claimed = {}
  for _, step in ipairs(steps) do
    for _, path in ipairs(step.claims) do
      -- To name a folder that was there and still is, as `cp a .` does, says little of what is in it.
      claimed[path] = step.root ~= nil and not (step.folders[path] and fs.stat(path))
    end
  end
  return setmetatable({ steps = steps, kill = kill, claimed = claimed }, Attribution)
end

---Whether one of the steps names the path.
---@param path string
---@return boolean
function Attribution:is_claimed(path)
  ---@type string?
  local folder = path
  while folder and not self.claimed[folder] do
    folder = folder:match("^(.+)/")
  end
  return self.claimed[path] ~= nil or folder ~= nil
end

---@param path string
---@param stat? moonlet.Stat
---@return boolean
function Attribution:may_be_after_kill(path, stat)
  local is_claimed = self:is_claimed(path)
  if not self.kill or is_claimed and not stat then
    return false
  end
  -- Of a file that is gone, only its folder can tell.
  while not stat do
    path = states.parent(path)
    stat = fs.stat(path)
  end
  return stat.changed > self.kill.at + (is_claimed and self.kill.doubt or 0)
end

---@param path string
---@param stat? moonlet.Stat
---@param is_restless? boolean it has changed outside the run's steps too, as if some program kept writing it
---@return "ours"|"unsure"|"anothers"
function Attribution:of(path, stat, is_restless)
  self.rivals = self.rivals or activity.beside(self.steps[1])
  local rival = self.rivals(path, stat)
  if self:is_claimed(path) then
    return (rival and rival ~= "perhaps" or self:may_be_after_kill(path, stat)) and "unsure" or "ours"
  elseif rival == "surely" then
    return "anothers"
  end
  return (rival or is_restless or self:may_be_after_kill(path, stat)) and "unsure" or "ours"
end

return Attribution
