-- Carrying a conversation from one agent's log to another's.

local lists = require("std.lists")

local json = moonlet.json

local STATE_KEYS = lists.set("todos profile summary active_skills")
local STAMP_KEY = "file:"
local COUNTED_ALREADY =
  { input_tokens = 0, cached_tokens = 0, cache_write_tokens = 0, output_tokens = 0, cost_usd = 0 }
---They tell of the process in which they were written.
local LOCAL_SOURCES = lists.set("mode folder")

---@class worktrees.Conversation
---@field entries table[]
---@field state table<string, any>

local conversation = {}

---@param text string
---@param from string a folder
---@param to string
---@return string text with each path in the one folder moved to the other
function conversation.move_paths(text, from, to)
  return (
    text:gsub(from:gsub("%p", "%%%0") .. "(%.?)([%w_-]?)", function(dot, longer_name)
      return longer_name == "" and to .. dot or nil
    end)
  )
end

---@param value table
---@param from string
---@param to string
---@return table
function conversation.moved(value, from, to)
  local text =
    conversation.move_paths(json.encode(value), json.encode(from):sub(2, -2), json.encode(to):sub(2, -2))
  return (json.decode(text))
end

---@param agent moonlet.Agent
---@param after? integer for the way back: the last entry to leave out
---@return worktrees.Conversation
function conversation.take(agent, after)
  local taken = { entries = json.array(), state = {} }
  for _, entry in ipairs(agent:entries({ after = after })) do
    entry.seq, entry.time, entry.masked = nil, nil, nil
    -- Providers accept reasoning only after the very prompt that led to it.
    entry.reasoning, entry.replay = nil, nil
    entry.usage = entry.usage and COUNTED_ALREADY
    taken.entries[#taken.entries + 1] = not LOCAL_SOURCES[entry.source] and entry or nil
  end
  for key, value in pairs(agent:state()) do
    taken.state[key] = (STATE_KEYS[key] or key:sub(1, #STAMP_KEY) == STAMP_KEY) and value or nil
  end
  -- A pin's message has another number in the other log.
  for _, pin in ipairs(after == nil and agent:state("pins") or {}) do
    taken.state.pins =
      lists.extend(taken.state.pins or {}, { { label = pin.label, text = pin.text, path = pin.path } })
  end
  return taken
end

---@param agent moonlet.Agent
---@param given worktrees.Conversation
---@return integer seq of the last entry
function conversation.give(agent, given)
  local seq = 0
  for _, entry in ipairs(given.entries) do
    seq = agent:append(entry)
  end
  for key, value in pairs(given.state) do
    if json.encode(agent:state(key) or false) ~= json.encode(value) then
      seq = agent:append({ type = "state", key = key, value = value })
    end
  end
  return seq
end

return conversation
