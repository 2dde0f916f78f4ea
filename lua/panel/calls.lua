-- The calls that are under way. Those of a subagent go under the call that started it.

local cards = require("panel.cards")
local lists = require("std.lists")
local notes = require("panel.notes")

local MAX_PROGRESS_BYTES = 16 * 1024

---@class panel.Running
---@field call panel.Call
---@field item panel.Item
---@field is_nested? boolean a script made it, so that the log has no result for it
---@field subagent? moonlet.Agent that works for it now
---@field is_stand_in? boolean no real call, but the heading of a subagent that a script has started

---@class panel.Calls
---@field feed panel.Feed
---@field running panel.Running[] oldest first
---@field written table<moonlet.Agent, table<string, true>> the tools that the last reply named
local Calls = {}
Calls.__index = Calls

---@param feed panel.Feed
---@return panel.Calls
function Calls.new(feed)
  return setmetatable({ feed = feed, running = {}, written = setmetatable({}, { __mode = "k" }) }, Calls)
end

---Layers may copy a call, so it is known by its id.
---@param event table
---@return panel.Running?
function Calls:find(event)
  return lists.find(self.running, function(running)
    return running.call.id == event.call.id and running.call.agent == event.agent
  end)
end

---@param agent moonlet.Agent
---@return panel.Running?
function Calls:host_of(agent)
  return lists.find(self.running, function(running)
    return running.subagent == agent
  end)
end

---@param agent moonlet.Agent
---@param given { id: string, name: string, args?: table, nested?: boolean }
---@param under? panel.Running by default, the call that started the agent
---@return panel.Running
function Calls:begin(agent, given, under)
  local call = { id = given.id, name = given.name, args = given.args, agent = agent }
  local host, options = under or self:host_of(agent), agent.options
  local place = { agent = options.parent and (options.name or "subagent"), parent = host and host.item.id }
  local running = {
    call = call,
    item = self.feed:put(cards.begin(call, place)),
    is_nested = given.nested,
  }
  -- A deferred tool's call is in the log under the name of its wrapper.
  if given.nested or not (self.written[agent] or {})[call.name] then
    notes.write(
      agent,
      "call",
      { id = call.id, name = call.name, args = call.args, under = under and under.call.id }
    )
  end
  table.insert(self.running, running)
  return running
end

---@param running panel.Running
---@param result moonlet.Result
---@param has_run? boolean
function Calls:finish(running, result, has_run)
  local call = running.call
  self.running = lists.without(self.running, { running })
  self.feed:put(cards.finish(running.item, call, result, has_run))
  if running.is_nested then
    local fields = { id = call.id, text = result.text, is_error = result.is_error, details = result.details }
    notes.write(call.agent, "result", fields)
  end
end

---A cancelled call has no last event.
---@param agent moonlet.Agent whose calls are over, with those of its subagents
function Calls:close(agent)
  self.running = lists.filter(self.running, function(running)
    local owner = running.call.agent
    while owner and owner ~= agent do
      owner = owner.options.parent
    end
    if owner and running.item.status == "running" then
      running.item.status = "stopped"
      self.feed:put(running.item)
    end
    -- A script's detached subagent may go on, and its results are still wanted.
    local worker = running.subagent or running.call.agent --[[@as moonlet.Agent]]
    return not owner or worker ~= agent and worker:is_running()
  end)
end

---@param running panel.Running
---@param text? string masked
---@return boolean
local function has_argument(running, text)
  for _, value in pairs(type(running.call.args) == "table" and running.call.args or {}) do
    if type(value) == "string" and moonlet.text.masked(value) == text then
      return true
    end
  end
  return false
end

---A subagent belongs to the call that gave it its prompt. If none did, it gets a heading of its own.
---@param agent moonlet.Agent
---@param prompt? string
function Calls:adopt(agent, prompt)
  local parent, name = assert(agent.options.parent), agent.options.name or "subagent"
  local open = lists.filter(self.running, function(running)
    return running.call.agent == parent and not running.subagent
  end)
  local askers = lists.filter(open, function(running)
    return has_argument(running, prompt)
  end)
  local host = lists.find(askers, function(running)
    return has_argument(running, name)
  end) or askers[1]
  if not host then
    local call = { id = moonlet.random(6), name = name, args = { prompt = prompt }, nested = true }
    host = self:begin(parent, call, open[#open])
    host.is_stand_in = true
  end
  host.subagent = agent
  notes.write(parent, "subagent", { id = agent.id, name = name, under = host.call.id })
end

---What each `show` event does.
---@type table<string, fun(self: panel.Calls, event: table)>
local ON = {}

---@param self panel.Calls
---@param event table
function ON.reply(self, event)
  local names = {}
  for _, call in ipairs(event.reply.calls or {}) do
    names[call.name] = true
  end
  self.written[event.agent] = names
end

---@param self panel.Calls
---@param event table
function ON.call(self, event)
  self:begin(event.agent, event.call)
end

---@param self panel.Calls
---@param event table
function ON.progress(self, event)
  local item = (self:find(event) or {}).item
  if item and #item.text + #event.text <= 2 * MAX_PROGRESS_BYTES then
    self.feed:append(item, event.text)
  elseif item then
    item.text = (item.text .. event.text):sub(-MAX_PROGRESS_BYTES):gsub("^[\x80-\xBF]+", "")
    self.feed:put(item)
  end
end

---@param self panel.Calls
---@param event table
function ON.result(self, event)
  local running = self:find(event)
  if running then
    self:finish(running, event.result, event.call.has_started)
  end
end

---@param self panel.Calls
---@param event table
function ON.run(self, event)
  if event.agent.options.parent then
    self:adopt(event.agent, event.text)
  end
end

---@param self panel.Calls
---@param event table
function ON.done(self, event)
  local host, outcome = self:host_of(event.agent), event.outcome
  self:close(event.agent)
  if host and host.is_stand_in then
    self:finish(host, { text = outcome.error or outcome.text, is_error = outcome.is_error }, true)
  elseif host then
    -- The call may try again with another.
    host.subagent = nil
  end
end

---@param event table
function Calls:show(event)
  if ON[event.type] then
    ON[event.type](self, event)
  end
end

return Calls
