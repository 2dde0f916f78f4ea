-- Turns `show` events, and a stored session's entries, into the feed's items.

local json = moonlet.json

local MAX_TEXT_BYTES = 256 * 1024
local MAX_ARGUMENT_BYTES = 16 * 1024
local MAX_PROGRESS_BYTES = 16 * 1024
local RECALLED_MESSAGES = 500
local RECALLED_BYTES = 8 * 1024 * 1024
---What the page can draw of a result's `details`, and their types.
local DETAILS = {
  diff = "string",
  added = "number",
  removed = "number",
  exit_code = "number",
  url = "string",
  title = "string",
}

---@class panel.Transcript
---@field feed panel.Feed
---@field streaming table<"text"|"reasoning", panel.Item> the reply under way
---@field running table<moonlet.Agent, table<string, panel.Item>> calls, by id
---@field answer? string the last whole reply
local Transcript = {}
Transcript.__index = Transcript

---@param feed panel.Feed
---@return panel.Transcript
function Transcript.new(feed)
  return setmetatable(
    { feed = feed, streaming = {}, running = setmetatable({}, { __mode = "k" }) },
    Transcript
  )
end

---Masking comes first, or half a secret could be left.
---@param text string
---@param limit? integer
---@return string
local function bounded(text, limit)
  text, limit = moonlet.text.masked(text), limit or MAX_TEXT_BYTES
  if #text <= limit then
    return text
  end
  return ("%s\n[%d more bytes are not shown.]"):format(moonlet.text.clip(text, limit), #text - limit)
end

---Blank text adds nothing.
---@param item panel.Item
function Transcript:add(item)
  if (item.text or ""):find("%S") then
    item.text = bounded(item.text)
    self.feed:put(item)
  end
end

---@param call { name: string, args?: table }
---@return panel.Item
local function call_item(call)
  local args = {}
  for name, value in pairs(type(call.args) == "table" and call.args or {}) do
    args[tostring(name)] =
      bounded(type(value) == "string" and value or json.encode(value), MAX_ARGUMENT_BYTES)
  end
  local subject = require("front.subject")(call --[[@as moonlet.Call]])
  subject = moonlet.text.clip(moonlet.text.masked(subject), 300)
  return { kind = "call", name = call.name, subject = subject, args = args, status = "running", text = "" }
end

---@param item panel.Item
---@param result moonlet.Result
---@return panel.Item
local function concluded(item, result)
  item.status, item.text = result.is_error and "failed" or "done", bounded(result.text)
  for name, kind in pairs(type(result.details) == "table" and DETAILS or {}) do
    local value = result.details[name]
    item[name] = type(value) == kind and (kind == "string" and bounded(value) or value) or nil
  end
  return item
end

---The history leaves out what is only for the screen, so that is read from the end of the log.
---@param agent moonlet.Agent
---@return table<integer, moonlet.Result> results by their `seq`
local function stored_results(agent)
  local size = agent.path and (moonlet.fs.stat(agent.path) or {}).size
  local part = size and { offset = math.max(size - RECALLED_BYTES, 0), limit = RECALLED_BYTES }
  local results = {}
  for line in (part and moonlet.fs.read(agent.path, part) or ""):gmatch('\n({"type":"result"[^\n]*)') do
    local entry = json.decode(line)
    if entry and entry.seq and type(entry.text) == "string" then
      results[entry.seq] = entry
    end
  end
  return results
end

---Shows the agent's history in place of all else.
---@param agent moonlet.Agent
function Transcript:recall(agent)
  local entries, results, calls = agent:entries({ last = RECALLED_MESSAGES }), stored_results(agent), {}
  self.streaming, self.answer = {}, nil
  self.feed:replace(function()
    self.feed.state.omitted = #agent:entries({ brief = true }) - #entries
    for _, entry in ipairs(entries) do
      if entry.type == "user" then
        self:add({ kind = entry.source and "news" or "user", text = entry.text, source = entry.source })
      elseif entry.type == "reply" then
        self:add({ kind = "reasoning", text = entry.reasoning })
        self:add({ kind = "text", text = entry.text })
        self.answer = entry.text
        for _, call in ipairs(entry.calls or {}) do
          calls[call.id] = self.feed:put(call_item(call))
          calls[call.id].status = "stopped"
        end
      elseif calls[entry.id] then
        self.feed:put(concluded(calls[entry.id], results[entry.seq] or entry))
      end
    end
  end)
end

---The whole text takes the place of its pieces, between which a secret may have been split.
---@param reply table<string, any>
function Transcript:settle(reply)
  for _, kind in ipairs({ "reasoning", "text" }) do
    local item = self.streaming[kind]
    if item then
      item.text, item.status = bounded(reply[kind] or item.text), nil
      self.feed:put(item)
    end
  end
  self.streaming = {}
end

---A cancelled call or reply has no last event.
---@param agent moonlet.Agent whose calls are over, with those of its subagents
function Transcript:close(agent)
  if not agent.options.parent then
    self:settle({})
  end
  for owner, calls in pairs(self.running) do
    for _, item in pairs((owner == agent or owner.options.parent == agent) and calls or {}) do
      if item.status == "running" then
        item.status = "stopped"
        self.feed:put(item)
      end
    end
  end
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

---@param self panel.Transcript
---@param event table
function ANY.call(self, event)
  local item, options = call_item(event.call), event.agent.options
  item.agent = options.parent and (options.name or "subagent")
  self.running[event.agent] = self.running[event.agent] or {}
  self.running[event.agent][event.call.id] = self.feed:put(item)
end

---@param self panel.Transcript
---@param event table
function ANY.progress(self, event)
  local item = (self.running[event.agent] or {})[event.call.id]
  if item and #item.text + #event.text <= 2 * MAX_PROGRESS_BYTES then
    self.feed:append(item, event.text)
  elseif item then
    item.text = (item.text .. event.text):sub(-MAX_PROGRESS_BYTES):gsub("^[\x80-\xBF]+", "")
    self.feed:put(item)
  end
end

---@param self panel.Transcript
---@param event table
function ANY.result(self, event)
  local calls = self.running[event.agent] or {}
  local item = calls[event.call.id]
  if item then
    calls[event.call.id] = nil
    self.feed:put(concluded(item, event.result))
  end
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
  self:settle({})
end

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
  self:add({ kind = event.source and "news" or "user", text = event.text, source = event.source })
end

---@param event table
---@param is_own boolean
function Transcript:show(event, is_own)
  local draw = ANY[event.type] or is_own and OWN[event.type]
  if draw then
    draw(self, event)
  elseif event.type == "done" then
    self:close(event.agent)
  end
end

---What an input gave, unless the page has seen it streamed.
---@param outcome moonlet.Outcome
function Transcript:conclude(outcome)
  if outcome.text ~= moonlet.text.masked(self.answer or "") then
    local format = type(outcome.details) == "table" and outcome.details.format
    self:add({ kind = format == "markdown" and "text" or "output", text = outcome.text })
  end
  local is_stopped = outcome.status == "interrupted"
  local why = outcome.error == "interrupted" and "Stopped." or outcome.error
  self:add({ kind = "notice", level = is_stopped and "warning" or "error", text = why or "" })
end

return Transcript
