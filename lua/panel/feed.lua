-- All that the page shows, and its changes. The page keeps nothing of its own, so a reload loses nothing.

local encode = require("panel.encode")

local MAX_ITEMS = 1000
local MAX_BYTES = 8 * 1024 * 1024
---A page that falls this far behind is dropped. It connects again, and starts from a snapshot.
local MAX_BACKLOG_BYTES = 4 * 1024 * 1024

---One block of the conversation.
---@class panel.Item
---@field id? integer
---@field kind "user"|"unsent"|"text"|"reasoning"|"call"|"output"|"notice"|"news"
---@field text string
---@field [string] any

---@class panel.Feed
---@field items panel.Item[]
---@field state table<string, any>
---@field last_id integer
---@field weights table<panel.Item, integer> the bytes of each item
---@field bytes integer of all items
---@field is_filling? boolean the pages will hear of the changes all at once
---@field followers table<moonlet.Channel, integer> each with the bytes that it has yet to send
local Feed = {}
Feed.__index = Feed

---@return panel.Feed
function Feed.new()
  local feed = { items = moonlet.json.array(), weights = {}, bytes = 0, last_id = 0, followers = {} }
  feed.state = { omitted = 0 }
  return setmetatable(feed, Feed)
end

---@param event table
---@return string
local function frame(event)
  return "data: " .. encode(event) .. "\n\n"
end

---@param event table
function Feed:publish(event)
  if self.is_filling or not next(self.followers) then
    return
  end
  local line = frame(event)
  for follower, backlog in pairs(self.followers) do
    if backlog > MAX_BACKLOG_BYTES then
      follower:close()
    elseif follower:send(line) then
      self.followers[follower] = backlog + #line
    end
  end
end

---@return table
function Feed:snapshot()
  return { type = "snapshot", items = self.items, state = self.state }
end

---Returns when the page has gone.
---@param stream moonlet.Stream
function Feed:follow(stream)
  local lines = moonlet.channel()
  self.followers[lines] = 0
  local _ <close> = moonlet.defer(function()
    self.followers[lines] = nil
  end)
  local _ <close> = moonlet.spawn(function()
    stream:read()
    lines:close()
  end)
  local line = "retry: 1000\n" .. frame(self:snapshot())
  while line and stream:write(line) do
    line = lines:receive()
    self.followers[lines] = self.followers[lines] - #(line or "")
  end
end

---@param changes table<string, any>
function Feed:set(changes)
  for key, value in pairs(changes) do
    self.state[key] = value
  end
  self:publish({ type = "state", state = changes })
end

---@param value any
---@return integer bytes
local function weight(value)
  local bytes = type(value) == "string" and #value or 0
  for _, field in pairs(type(value) == "table" and value or {}) do
    bytes = bytes + weight(field)
  end
  return bytes
end

---Lets go of the oldest items. The session's log still has them.
function Feed:trim()
  while self.items[2] and (#self.items > MAX_ITEMS or self.bytes > MAX_BYTES) do
    self:remove(self.items[1])
    self:set({ omitted = self.state.omitted + 1 })
  end
end

---@param item panel.Item
---@return boolean
function Feed:has(item)
  return self.weights[item] ~= nil
end

---Adds an item, or tells of a change to one.
---@param item panel.Item
---@return panel.Item
function Feed:put(item)
  if not item.id then
    self.last_id = self.last_id + 1
    item.id, self.weights[item] = self.last_id, 0
    table.insert(self.items, item)
  end
  if self:has(item) then
    local bytes = weight(item)
    self.bytes, self.weights[item] = self.bytes + bytes - self.weights[item], bytes
    self:publish({ type = "item", item = item })
    self:trim()
  end
  return item
end

---@param item panel.Item
---@param text string
function Feed:append(item, text)
  item.text = item.text .. text
  if self:has(item) then
    self:publish({ type = "append", id = item.id, text = text })
  end
end

---@param item panel.Item
function Feed:remove(item)
  for index, other in ipairs(self.items) do
    if other == item then
      table.remove(self.items, index)
      self.bytes, self.weights[item] = self.bytes - self.weights[item], nil
      return self:publish({ type = "remove", id = item.id })
    end
  end
end

---Starts afresh with what `fill` puts, which the pages get as one snapshot.
---@param fill function
function Feed:replace(fill)
  self.items, self.weights, self.bytes = moonlet.json.array(), {}, 0
  self.state.omitted, self.is_filling = 0, true
  local _ <close> = moonlet.defer(function()
    self.is_filling = false
    self:publish(self:snapshot())
  end)
  fill()
end

return Feed
