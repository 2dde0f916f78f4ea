-- Compaction: a summary takes the place of all but the latest exchanges.

local carry = require("compaction.carry")
local lists = require("std.lists")
local mask = require("compaction.mask")
local measure = require("compaction.measure")
local pins = require("compaction.pins")
local summary = require("compaction.summary")
local tokens = require("compaction.tokens")

---The latest exchanges may keep this share of the usable window, and of the conversation.
local TAIL_OF_WINDOW, TAIL_OF_MESSAGES = 1 / 5, 1 / 4
local MAX_TAIL_TOKENS = 20000
local OPENING = "[The conversation so far was replaced by these notes, to save room.]"
local REQUEST_HEADING = "The user's latest request, word for word. Do what remains of it, if anything:"

---The event of the operation "context.compact".
---@class compaction.Compaction
---@field agent moonlet.Agent
---@field model moonlet.Model
---@field reason "threshold"|"overflow"|"manual"|"handoff"
---@field focus? string what the summary should dwell on
---@field summary? string if a layer gives one, no model is asked
---@field last_resort? boolean ask no model, and keep no exchange

local compact = {}

---@param agent moonlet.Agent
---@return string? text
---@return integer seq 0 if it lives on only in a summary
local function latest_request(agent)
  local seq
  for _, message in ipairs(agent:entries({ brief = true })) do
    if message.type == "user" and not message.source then
      seq = message.seq
    end
  end
  if seq then
    -- A summary may come first, though its number is higher.
    for _, message in ipairs(agent:entries({ after = seq - 1 })) do
      if message.seq == seq then
        return message.text, seq
      end
    end
  end
  return (agent:state("summary") or {}).request, 0
end

---What no compaction can remove, in tokens, given a summary of the usual size.
---@param agent moonlet.Agent
---@param size compaction.Measure
---@return integer
function compact.least(agent, size)
  local carried = table.concat(carry.sections(agent))
    .. table.concat((pins.sections(agent)))
    .. (latest_request(agent) or "")
  return tokens.of_prompt(agent) + tokens.of_text(carried) + summary.room(size)
end

---Where the kept exchanges begin. Results that the model has yet to see are kept even if they have to be cut.
---@param messages table[] brief entries
---@param room number
---@return integer? seq
---@return integer? room_for_results if they have to be cut
local function find_tail(messages, room)
  local total = 0
  for _, message in ipairs(messages) do
    total = total + tokens.of_message(message)
  end
  local usual_room = math.min(room, total * TAIL_OF_MESSAGES)
  local kept = 0
  local first
  -- Whether the walk backwards has passed a reply, so that the model has seen all that comes next.
  local is_answered = false
  for index = #messages, 2, -1 do
    local message, following = messages[index], messages[index + 1]
    local size = tokens.of_message(message)
    local is_reply = message.type == "reply"
    local has_unseen_results = is_reply and not is_answered and following and following.type == "result"
    kept = kept + size
    is_answered = is_answered or is_reply
    if has_unseen_results and size < room / 2 and kept > room then
      return message.seq, math.floor(room) - size
    elseif kept <= (has_unseen_results and room or usual_room) then
      -- A result can't stand without its call.
      if message.type ~= "result" then
        first = message.seq
      end
    elseif is_answered then
      break
    end
  end
  return first
end

---@param agent moonlet.Agent
---@param notes string
---@param request? string
---@param keep_from? integer
---@return string
local function compose(agent, notes, request, keep_from)
  local parts = { OPENING, notes, table.unpack(carry.sections(agent)) }
  local pinned, problems = pins.sections(agent, keep_from)
  lists.extend(parts, pinned)
  for _, problem in ipairs(problems) do
    warn(problem)
  end
  if request then
    table.insert(parts, REQUEST_HEADING .. "\n" .. request)
  end
  return table.concat(parts, "\n\n")
end

---@param agent moonlet.Agent
---@param notes string
---@return moonlet.Result
local function hand_off(agent, notes)
  local request = latest_request(agent)
  local successor = assert(moonlet.agent())
  for _, key in ipairs({ "todos", "model", "goal" }) do
    successor:append({ type = "state", key = key, value = agent:state(key) })
  end
  local pinned = pins.of(agent)
  for _, pin in ipairs(pinned) do
    pin.seq = nil
  end
  pins.save(successor, pinned)
  successor:append({ type = "state", key = "summary", value = { notes = notes, request = request } })
  successor:append({ type = "user", source = "summary", text = compose(agent, notes, request) })
  return { text = notes, agent = successor }
end

---@param event compaction.Compaction
---@return moonlet.Result
local function replace(event)
  local agent = event.agent
  local size = measure(agent, event.model)
  local notes, failure = event.summary, nil
  if not notes then
    notes, failure = summary.write(event, size)
  end
  if not notes then
    return failure --[[@as moonlet.Result]]
  elseif event.reason == "handoff" then
    return hand_off(agent, notes)
  end
  local request, asked_at = latest_request(agent)

  local keep_from, room_for_results
  if not event.last_resort then
    local room = math.min(size.usable * TAIL_OF_WINDOW, MAX_TAIL_TOKENS)
    keep_from, room_for_results = find_tail(agent:entries({ brief = true }), room)
  end
  if keep_from and room_for_results then
    mask.trim(agent, keep_from, room_for_results)
  end
  pins.clear_changed_files(agent)
  local is_request_kept = keep_from and asked_at >= keep_from
  local text = compose(agent, notes, not is_request_kept and request or nil, keep_from)
  agent:append({ type = "state", key = "summary", value = { notes = notes, request = request } })
  agent:append({ type = "compaction", summary = text, keep_from = keep_from })
  return { text = notes }
end

---@param event compaction.Compaction
---@return moonlet.Result result whose text is the summary
function compact.run(event)
  local result, why = moonlet.call("context.compact", event, replace)
  if type(result) ~= "table" then
    return { text = why or 'a "context.compact" layer did not go on', is_error = true }
  end
  return result
end

return compact
