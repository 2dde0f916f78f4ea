-- Shows a stored session as it was seen. One from the REPL has no notes, and is shown by its messages alone.

local cards = require("panel.cards")
local lists = require("std.lists")
local pictures = require("panel.pictures")
local sessions = require("sessions.api")
local stored = require("panel.stored")

---For a session and its subagents together.
local MAX_BYTES = 32 * 1024 * 1024
---Of a session that has no log.
local MAX_MESSAGES = 1000
local IS_ITEM = lists.set("user text reasoning output notice news")
---How the kernel and input/shell.lua word these.
local INTERRUPTED = "interrupted, and may have partly run"
local NOT_STARTED = "The call did not run, because the run was interrupted."
local SHELL_REPORT = "^The user ran this command:\n%$ ([^\n]*)\n(.*)"

---One log: the session's, or a subagent's.
---@class panel.Replay
---@field transcript panel.Transcript
---@field agent moonlet.Agent the session's
---@field path? string
---@field place { agent?: string, parent?: integer }
---@field calls table<string, { call: panel.Call, item: panel.Item }> those with no result yet
---@field allowed table<string, true> the calls that the audit says were let through
---@field shown table<string, true> the subagents that have been
---@field budget { bytes: integer }
---@field due? table[]|false the calls of the last reply, until they are shown
---@field was_stopped? boolean in a call of the last reply
local Replay = {}
Replay.__index = Replay

---@param item panel.Item
function Replay:put(item)
  -- Of a subagent, only the calls are shown.
  if not self.place.agent then
    self.transcript:put(item)
  end
end

---A call that is known already was written under another name, as a deferred tool's is.
---@param written { id: string, name: string, args?: table, under?: string }
function Replay:call(written)
  local call = { id = written.id, name = assert(written.name), args = written.args, agent = self.agent }
  local known, host = self.calls[call.id], self.calls[written.under]
  local item =
    cards.begin(call, { agent = self.place.agent, parent = host and host.item.id or self.place.parent })
  item.status = "stopped"
  if known then
    self.transcript.feed:remove(known.item)
  end
  self.calls[call.id] = { call = call, item = self.transcript.feed:put(item) }
end

---@param entry { id: string, name?: string, under: string }
function Replay:subagent(entry)
  local host = self.calls[entry.under]
  if host and self.path and entry.id:find("^%w+$") and not self.shown[entry.id] then
    self.shown[entry.id] = true
    local inner = setmetatable({
      path = ("%s/%s.jsonl"):format(self.path:gsub("%.jsonl$", ""), entry.id),
      place = { agent = entry.name or "subagent", parent = host.item.id },
      calls = {},
      was_stopped = false,
    }, { __index = self })
    inner:play((stored.read(inner.path, self.budget)))
  end
end

---@param entry table
function Replay:result(entry)
  local known, feed = self.calls[entry.id], self.transcript.feed
  local details = type(entry.details) == "table" and entry.details or {}
  if not known then
    return
  elseif details.agent_type and details.session_id then
    self:subagent({ id = details.session_id, name = details.agent_type, under = entry.id })
  end
  if entry.text == NOT_STARTED and self.was_stopped then
    feed:remove(known.item)
  elseif entry.is_error and (entry.text == NOT_STARTED or entry.text:find(INTERRUPTED, 1, true)) then
    self.was_stopped, known.item.text = true, entry.text
    feed:put(known.item)
  else
    feed:put(cards.finish(known.item, known.call, entry, self.allowed[entry.id]))
  end
  self.calls[entry.id] = nil
end

---@param entry table
function Replay:reply(entry)
  self.was_stopped = false
  self:put({ kind = "reasoning", text = entry.reasoning })
  self:put({ kind = "text", text = entry.text })
  self.due = entry.calls or false
end

function Replay:begin_calls()
  local calls = self.due
  self.due = false
  for _, call in ipairs(calls or {}) do
    self:call(call)
  end
end

---@param entry table
function Replay:user(entry)
  local command, output = entry.text:match(SHELL_REPORT)
  if entry.source == "shell" and command then
    self:put({ kind = "user", text = "!" .. command })
    self:put({ kind = "output", text = output, format = "verbatim" })
  elseif entry.source then
    self:put({ kind = "news", text = entry.text, source = entry.source })
  elseif not self.place.agent then
    self:put({
      kind = "user",
      text = sessions.as_typed(entry.text),
      pictures = pictures.keep_all(entry.images),
    })
  end
end

---@param entry table
function Replay:compaction(entry)
  self:put({ kind = "news", text = entry.summary, source = "summary" })
end

---@param entry table
function Replay:note(entry)
  local what = entry.kind == "panel" and entry.what
  if entry.kind == "permission" and entry.decision == "allow" then
    self.allowed[entry.id] = true
  elseif what == "input" then
    -- The pictures of mentions follow those that were pasted.
    local pasted = lists.slice(entry.prompt and entry.prompt.images or {}, 1, entry.pictures or 0)
    self:put({ kind = "user", text = entry.text, pictures = pictures.keep_all(pasted) })
  elseif what == "item" and IS_ITEM[entry.item] then
    self:put({
      kind = entry.item,
      text = entry.text,
      level = entry.level,
      source = entry.source,
      format = entry.format,
    })
  elseif what == "call" or what == "result" or what == "subagent" then
    self[what](self, entry)
  end
end

---@param entries table[]
function Replay:play(entries)
  for _, entry in ipairs(entries) do
    -- A message that came during a reply was seen before that reply's calls.
    if entry.type ~= "user" and entry.item ~= "news" then
      pcall(self.begin_calls, self)
    end
    -- A damaged entry costs only its own item. Opening the session has warned of it.
    pcall(self[entry.type], self, entry)
  end
  pcall(self.begin_calls, self)
end

---Shows the agent's session in place of all else.
---@param transcript panel.Transcript
---@param agent moonlet.Agent
return function(transcript, agent)
  local budget, entries, is_cut = { bytes = MAX_BYTES }, {}, false
  if agent.path then
    entries, is_cut = stored.read(agent.path, budget)
  end
  local replay = {
    transcript = transcript,
    agent = agent,
    path = agent.path,
    budget = budget,
    place = {},
    calls = {},
    allowed = {},
    shown = {},
  }
  transcript.streaming = {}
  transcript.feed:replace(function()
    transcript.feed.state.omitted = is_cut and 1 or 0
    setmetatable(replay, Replay):play(entries[1] and entries or agent:entries({ last = MAX_MESSAGES }))
  end)
end
