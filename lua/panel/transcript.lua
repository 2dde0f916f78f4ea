-- Turns `show` events and the outcomes of inputs into the feed's items.

local Calls = require("panel.calls")
local bounded = require("panel.bounded")
local notes = require("panel.notes")

local MAX_TEXT_BYTES = 256 * 1024

---@class panel.Transcript
---@field feed panel.Feed
---@field calls panel.Calls
---@field streaming table<"text"|"reasoning", panel.Item> the reply under way
---@field answer? string the last whole reply
---@field noted_in? moonlet.Agent whose log is told of what is shown
local Transcript = {}
Transcript.__index = Transcript

---@param feed panel.Feed
---@return panel.Transcript
function Transcript.new(feed)
  return setmetatable({ feed = feed, calls = Calls.new(feed), streaming = {} }, Transcript)
end

---Shows an item that the log has already, or that it must not get. A blank one adds nothing.
---@param item panel.Item
---@return panel.Item?
function Transcript:put(item)
  if (item.text or ""):find("%S") or item.pictures then
    item.text = bounded(item.text, MAX_TEXT_BYTES)
    return self.feed:put(item)
  end
end

---@param item panel.Item
function Transcript:note(item)
  if self.noted_in then
    notes.write(
      self.noted_in,
      "item",
      { item = item.kind, text = item.text, level = item.level, source = item.source, format = item.format }
    )
  end
end

---Shows an item, now and when the session is resumed.
---@param item panel.Item
function Transcript:add(item)
  if self:put(item) then
    self:note(item)
  end
end

---The whole text takes the place of its pieces, between which a secret may have been split.
---@param reply? table<string, any> nil if it broke off, so that the log has nothing of it
function Transcript:settle(reply)
  for _, kind in ipairs({ "reasoning", "text" }) do
    local item = self.streaming[kind]
    if item then
      item.text, item.status = bounded(reply and reply[kind] or item.text, MAX_TEXT_BYTES), nil
      self.feed:put(item)
      if not reply then
        self:note(item)
      end
    end
  end
  self.streaming = {}
end

---A cancelled call or reply has no last event.
---@param agent moonlet.Agent
function Transcript:close(agent)
  self:settle()
  self.calls:close(agent)
end

---For the events of any agent.
local ANY = {}

---@param self panel.Transcript
---@param event table
function ANY.notice(self, event)
  self:add({ kind = "notice", level = event.level or "warning", text = event.text })
end

---@param self panel.Transcript
---@param event table
function ANY.print(self, event)
  self:add({ kind = "output", text = event.text })
end

---For the events of the agent that the user talks to.
local OWN = {}

---@param self panel.Transcript
---@param event table
function OWN.text(self, event)
  local item = self.streaming[event.type]
  if not item then
    self.streaming[event.type] = self.feed:put({ kind = event.type, text = event.text, status = "running" })
  elseif #item.text < MAX_TEXT_BYTES then
    self.feed:append(item, event.text)
  end
end
OWN.reasoning = OWN.text

---@param self panel.Transcript
function OWN.request(self)
  self:settle()
end
OWN.done = OWN.request

---@param self panel.Transcript
---@param event table
function OWN.reply(self, event)
  self:settle(event.reply)
  self.answer = event.reply.text
end

---@param self panel.Transcript
---@param event table
function OWN.retry(self, event)
  for _, item in pairs(self.streaming) do
    self.feed:remove(item)
  end
  self.streaming = {}
  ANY.notice(self, { text = ("%s; trying again in %.1f s"):format(event.text, event.seconds) })
end

---@param self panel.Transcript
---@param event table
function OWN.steer(self, event)
  if event.source then
    self:add({ kind = "news", text = event.text, source = event.source })
  else
    self:put({ kind = "user", text = event.text, pictures = event.pictures })
  end
end

---@param event table
---@param is_own boolean
function Transcript:show(event, is_own)
  local draw = ANY[event.type] or is_own and OWN[event.type]
  if draw then
    draw(self, event)
  end
  self.calls:show(event)
end

---What an input gave: its text, and why it failed.
---@param outcome moonlet.Outcome
---@param show fun(self: panel.Transcript, item: panel.Item) `add` or `put`
function Transcript:conclude(outcome, show)
  local format = type(outcome.details) == "table" and outcome.details.format
  if format == "markdown" then
    show(self, { kind = "text", text = outcome.text })
  else
    show(self, { kind = "output", text = outcome.text, format = type(format) == "string" and format or nil })
  end
  local is_stopped = outcome.status == "interrupted"
  local why = outcome.error == "interrupted" and "Stopped." or outcome.error
  show(self, { kind = "notice", level = is_stopped and "warning" or "error", text = why or "" })
end

return Transcript
