-- How full an agent's context is: what the provider last reported, plus an estimate for what is new.

local tokens = require("compaction.tokens")

local ASSUMED_WINDOW = 128000
local USUAL_REPLY, LONGEST_REPLY = 8192, 32000
---A report this many times off the estimate is suspect: some servers count only what their cache lacked.
local MAX_ERROR = 3

---@class compaction.Measure
---@field tokens integer
---@field window integer
---@field usable integer the window, less room for a reply
---@field percent number of the usable window
---@field is_assumed boolean nobody has said how large the window is
---@field replied_at? number when the model last answered

---Running totals, so that a turn costs the same at any length.
---@class compaction.Tally
---@field seq integer the newest message that is counted
---@field has_prompt boolean a message, such as a pinned file, may come before the first run has built it
---@field masked_at integer the last mask's entry
---@field tokens integer the last report, plus an estimate for what came since
---@field estimate integer with no regard to reports
---@field replied_at? number

---@type table<moonlet.Agent, compaction.Tally?>
local tallies = setmetatable({}, { __mode = "k" })

---@param tally compaction.Tally
---@param messages table[]
---@return boolean continues whether these follow on from what was counted, with nothing taken away
local function follows(tally, messages)
  local has_last = false
  for _, message in ipairs(messages) do
    if message.source == "summary" and message.seq > tally.seq then
      return false
    end
    has_last = has_last or message.seq == tally.seq
  end
  return has_last
end

---@param agent moonlet.Agent
---@return compaction.Tally tally the last one if it still holds, or else a new one
---@return table[] messages that include all which it lacks
local function take_up(agent)
  local tally = tallies[agent]
  local masked_at = agent:state("masked_at") or 0
  if tally and tally.has_prompt and tally.masked_at == masked_at then
    local messages = agent:entries({ after = math.max(tally.seq - 1, 0), brief = true })
    if follows(tally, messages) then
      return tally, messages
    end
  end
  local prompt = tokens.of_prompt(agent)
  tally = { seq = 0, has_prompt = prompt > 0, masked_at = masked_at, tokens = prompt, estimate = prompt }
  return tally, agent:entries({ brief = true })
end

---@param tally compaction.Tally
---@param message table
---@param is_current boolean whether the context that it may report on is still there
local function add(tally, message, is_current)
  local size = tokens.of_message(message)
  tally.seq = math.max(tally.seq, message.seq)
  tally.tokens = tally.tokens + size
  tally.estimate = tally.estimate + size
  local usage = message.usage
  if usage then
    tally.replied_at = message.time or tally.replied_at
    local reported = usage.input_tokens + usage.output_tokens
    if is_current and reported * MAX_ERROR > tally.estimate then
      tally.tokens = math.max(reported, usage.input_tokens + size)
    end
  end
end

---@param agent moonlet.Agent
---@return compaction.Tally
local function count(agent)
  local tally, messages = take_up(agent)
  local counted = tally.seq
  -- A report from before a mask or a summary describes a context that is gone.
  local changed_at = tally.masked_at
  for _, message in ipairs(messages) do
    if message.seq > counted then
      if message.source == "summary" then
        changed_at = math.max(changed_at, message.seq)
      end
      add(tally, message, message.seq > changed_at)
    end
  end
  tallies[agent] = tally
  return tally
end

---@param agent moonlet.Agent
---@param model? moonlet.Model by default, the agent's
---@return compaction.Measure
return function(agent, model)
  model = model or agent:model()
  local tally = count(agent)
  local window = model.window or ASSUMED_WINDOW
  local usable = window - math.min(model.max_output or USUAL_REPLY, LONGEST_REPLY, window // 4)
  -- What was answered can be over the window only if the user chose a smaller one.
  local size = tally.tokens
  if size > math.max(window, MAX_ERROR * tally.estimate) and not moonlet.settings.context_window then
    size = tally.estimate
  end
  return {
    tokens = size,
    window = window,
    usable = usable,
    percent = 100 * size / usable,
    is_assumed = not model.window or model.is_window_assumed == true,
    replied_at = tally.replied_at,
  }
end
