-- Putting back the files that a try has changed.

local fs = moonlet.fs

local MAX_BYTES = 4 * 1024 * 1024

---@class small_models.Saved
---@field before? string nil if there was no file
---@field after? string
---@field mode? integer
---@field stamp? string what the agent had seen of it

---@class small_models.Backup
---@field agent moonlet.Agent
---@field saved table<string, small_models.Saved> by path
---@field is_partial? boolean a call has changed what it can't put back
---@field layer moonlet.Handle
local Backup = {}
Backup.__index = Backup

---@param call moonlet.Call
---@param proceed function
---@return moonlet.Result
function Backup:cover(call, proceed)
  local writes = call.access.writes
  self.is_partial = self.is_partial or not writes[1] or call.access.commands[1] ~= nil
  for _, path in ipairs(writes) do
    local stat = fs.stat(path)
    local before = stat and stat.size <= MAX_BYTES and fs.read(path) or nil
    if stat and not before then
      self.is_partial = true
    elseif not self.saved[path] then
      self.saved[path] =
        { before = before, mode = stat and stat.mode, stamp = self.agent:state("file:" .. path) }
    end
  end
  local result = proceed(call)
  for _, path in ipairs(writes) do
    if self.saved[path] then
      self.saved[path].after = fs.read(path, { limit = MAX_BYTES })
    end
  end
  return result
end

---Follows an agent's calls until it is closed.
---@param agent moonlet.Agent
---@param check? string a command that is no part of a try
---@return small_models.Backup
function Backup.new(agent, check)
  local self = setmetatable({ agent = agent, saved = {} }, Backup)
  self.layer = moonlet.on("execute", function(call, proceed)
    local command = call.name == "bash" and call.args.command
    local is_harmless = command
      and (command == check or require("permissions.api").changes_no_file(command, true))
    if call.agent ~= agent or call.access.readonly or is_harmless then
      return proceed(call)
    end
    return self:cover(call, proceed)
  end, { order = "small_models" })
  return self
end

function Backup:__close()
  self.layer.remove()
end

---@param path string
---@param saved small_models.Saved
function Backup:put_back(path, saved)
  assert(fs.update(path, function(now)
    -- Another process may have got in since all the files were checked.
    self.is_partial = now ~= saved.after
    if self.is_partial then
      return nil
    elseif saved.before then
      return saved.before
    end
    return nil, select(2, fs.remove(path))
  end, { mode = saved.mode }))
end

---All or none: if anyone else has changed one of the files since, their work is in it too.
---@return boolean is_restored
function Backup:restore()
  for path, saved in pairs(self.saved) do
    self.is_partial = self.is_partial or fs.read(path, { limit = MAX_BYTES + 1 }) ~= saved.after
  end
  if self.is_partial then
    return false
  end
  for path, saved in pairs(self.saved) do
    if saved.before ~= saved.after then
      require("undo.api").as_part_of_run(self.agent, { path }, function()
        self:put_back(path, saved)
      end)
    end
    if self.is_partial then
      return false
    end
    self.agent:append({ type = "state", key = "file:" .. path, value = saved.stamp })
  end
  self.saved = {}
  return true
end

return Backup
