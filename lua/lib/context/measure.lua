-- How full an agent's context is: what the provider last reported, plus an estimate for what is new.

local tokens = require("context.tokens")

local ASSUMED_WINDOW = 128000
local USUAL_REPLY, LONGEST_REPLY = 8192, 32000
---A report this many times off the estimate is suspect: some servers count only what their cache lacked.
local MAX_ERROR = 3

---@class context.Measure
---@field tokens integer
---@field window integer
---@field usable integer the window, less room for a reply
---@field percent number of the usable window
---@field is_assumed boolean nobody has said how large the window is
---@field replied_at? number when the model last answered

---Running totals, so that a turn costs the same at any length.
---@type table<moonlet.Agent, table>
local tallies = setmetatable({}, { __mode = "k" })

---@param tally table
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
---@return table
local function count(agent)
  local tally, masked_at = tallies[agent], agent:state("masked_at") or 0
  local messages = tally and agent:entries({ after = math.max(tally.seq - 1, 0), brief = true })
  if not (tally and tally.masked_at == masked_at and follows(tally, messages)) then
    local prompt = tokens.of_prompt(agent)
    tally = { seq = 0, masked_at = masked_at, tokens = prompt, estimate = prompt }
    messages = agent:entries({ brief = true })
  end
  -- A report from before a mask or a summary describes a context that is gone.
  local counted, stale = tally.seq, masked_at
  for _, message in ipairs(messages) do
    if message.seq > counted then
      local size, usage = tokens.of_message(message), message.usage
      tally.seq = math.max(tally.seq, message.seq)
      tally.tokens, tally.estimate = tally.tokens + size, tally.estimate + size
      stale = message.source == "summary" and math.max(stale, message.seq) or stale
      tally.replied_at = usage and message.time or tally.replied_at
      local reported = usage and usage.input_tokens + usage.output_tokens or 0
      if message.seq > stale and reported * MAX_ERROR > tally.estimate then
        tally.tokens = math.max(reported, usage.input_tokens + size)
      end
    end
  end
  tallies[agent] = tally
  return tally
end

---@param agent moonlet.Agent
---@param model? moonlet.Model by default, the agent's
---@return context.Measure
return function(agent, model)
  model = model or agent:model()
  local tally, window = count(agent), model.window or ASSUMED_WINDOW
  local usable = window - math.min(model.max_output or USUAL_REPLY, LONGEST_REPLY, window // 4)
  -- What was answered can be over the window only if the user chose a smaller one.
  local is_impossible = tally.tokens > math.max(window, MAX_ERROR * tally.estimate)
  local size = is_impossible and not moonlet.settings.context_window and tally.estimate or tally.tokens
  return {
    tokens = size,
    window = window,
    usable = usable,
    percent = 100 * size / usable,
    is_assumed = not model.window or model.is_window_assumed == true,
    replied_at = tally.replied_at,
  }
end
