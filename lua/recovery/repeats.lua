-- Ends a run that goes round in circles: turn after turn of calls made before, with the results they had before.
-- Anything new in between, such as another edit before the same failing test, starts the count again.

local WARN_AFTER, STOP_AFTER = 3, 7
local MAX_REMEMBERED = 256
local WARNING = "You are repeating the same calls and getting the same results. "
  .. "Try a different approach, or stop and say what is in the way. If you go on like this, the run will be ended."

---@class repeats.Watch
---@field results table<string, string|true> for each call, the hash of its last result, once it was repeated
---@field remembered integer
---@field latest string[] the calls of the last turn
---@field stale_turns integer

---@type table<moonlet.Agent, repeats.Watch>
local watches = setmetatable({}, { __mode = "k" })

---@return repeats.Watch
local function new_watch()
  return { results = {}, remembered = 0, latest = {}, stale_turns = 0 }
end

---Results are read back only for repeated calls, so that an ordinary turn costs next to nothing.
---@param agent moonlet.Agent
---@param watch repeats.Watch
---@return boolean
local function brought_nothing_new(agent, watch)
  local is_stale = watch.latest[1] ~= nil
  for _, call in ipairs(watch.latest) do
    if not watch.results[call] then
      watch.results[call] = true
      watch.remembered = watch.remembered + 1
      is_stale = false
    end
  end
  if not is_stale then
    return false
  end
  local results = {}
  -- A few messages from scripts may follow the results.
  for _, entry in ipairs(agent:entries({ last = #watch.latest + 4 })) do
    if entry.type == "result" then
      table.insert(results, entry.text)
    end
  end
  for index, call in ipairs(watch.latest) do
    local before = watch.results[call]
    local now = moonlet.hash(results[#results - #watch.latest + index] or "")
    watch.results[call] = now
    if before ~= true and before ~= now then
      is_stale = false
    end
  end
  return is_stale
end

moonlet.on("run", function(event, proceed)
  watches[event.agent] = new_watch()
  return proceed(event)
end, { order = "base" })

moonlet.on("model", function(event, proceed)
  local agent, watch = event.agent, watches[event.agent]
  if event.extra or not watch then
    return proceed(event)
  end
  watch.stale_turns = brought_nothing_new(agent, watch) and watch.stale_turns + 1 or 0
  if watch.stale_turns >= STOP_AFTER then
    local problem =
      "stopped in a loop: the model kept repeating the same calls with the same results, even after a warning"
    return { text = problem, is_error = true, kind = "limit" }
  elseif watch.stale_turns == WARN_AFTER then
    warn("the model is repeating the same calls with the same results")
    agent:append({ type = "user", source = "repeats", text = WARNING })
  end
  if watch.remembered > MAX_REMEMBERED and watch.stale_turns == 0 then
    watch.results, watch.remembered = {}, 0
  end

  watch.latest = {}
  local reply = proceed(event)
  for index, call in ipairs(reply.calls or {}) do
    watch.latest[index] = moonlet.hash(call.name .. moonlet.json.encode(call.args or {}))
  end
  return reply
end, { order = "repeats" })
